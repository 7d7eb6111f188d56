"""Finding the page views among the lines of an Apache or nginx access log."""

import re

import polars as pl

from sources import conf
from sources.importing.files import MAX_LINE
from sources.importing.importer import Batch
from sources.importing.table import because

# A line is cut at its quotes. One regular expression with groups takes six times as long.
PIECES = ["head", "request", "outcome", "referrer", "gap", "agent", "tail"]
ESCAPED_QUOTES = {r"\\": r"\x5c", r"\"": r"\x22", ' "" [': " - ["}
HEAD = r"^\S+ \S+ .+ \[[0-9]{2}/[A-Za-z]{3}/[0-9]{4}(?::[0-9]{2}){3} [-+][0-9]{4}\] $"
TIME_WIDTH = len("[17/May/2015:10:05:03 +0000] ")
ADDRESSES = r"[^\s,]+(?:, ?[^\s,]+)*"
STARTS_WITH_HOST = rf"^[^\s,]+ [^\s,-]{ADDRESSES} (?:- [^\[]|\S+ \S+ \[)"
PAGE = r"(?i)(?:/[^./]*|\.(?:x?html|htm|php|aspx?|jsp))$"
ESCAPE = re.compile(rb"\\x([0-9a-fA-F]{2})")


def _unescape(text: str) -> str:
    raw = ESCAPE.sub(lambda match: bytes([int(match[1], 16)]), text.encode())
    return raw.decode(errors="replace").replace("\0", "\ufffd")


def _unescaped(column: pl.Series) -> pl.Series:
    escaped = column.str.contains(r"\x", literal=True).arg_true()
    if escaped.is_empty():
        return column
    return column.scatter(escaped, [_unescape(text) for text in column.gather(escaped)])


def _before(text: pl.Expr, mark: str) -> pl.Expr:
    return text.str.splitn(mark, 2).struct[0]


def _cut(lines: pl.DataFrame, is_finished: bool) -> pl.DataFrame:
    """The lines with their pieces, their time, and a reason where they cannot be read."""
    text = pl.col("text").str.replace_many(ESCAPED_QUOTES)
    stamp = pl.col("head").str.tail(TIME_WIDTH - 1).str.head(-2)
    lines = lines.with_columns(
        text.str.splitn('"', len(PIECES)).struct.rename_fields(PIECES).alias("pieces"),
        reason=pl.lit(None, pl.String),
    ).unnest("pieces")
    lines = lines.with_columns(
        time=stamp.str.to_datetime("%d/%b/%Y:%H:%M:%S %z", time_unit="us", strict=False)
    )
    quotes = pl.sum_horizontal(pl.col(PIECES[1:]).is_not_null())
    quotes += pl.col("tail").str.count_matches('"', literal=True).fill_null(0)
    has_shape = pl.col("head").str.contains(HEAD) & pl.col("outcome").str.contains(r"^ [0-9]{3} \S")
    # A log that is still being written may end just where a line of the common format would.
    is_cut_off = pl.col("agent").is_null() & pl.col("agent").shift().is_not_null()
    is_cut_off &= (pl.col("line") == pl.col("line").max()) & (not is_finished)
    for condition, reason in [
        (pl.col("text").str.len_bytes() > MAX_LINE, "it is too long"),
        (quotes % 2 == 1, "a quote is not closed"),
        (~has_shape.fill_null(False), "it is not in the common or combined log format"),
        (pl.col("time").is_null(), "its time is no date"),
        (is_cut_off, "it is cut off"),
    ]:
        lines = lines.with_columns(reason=because(condition, reason))
    return lines


def page_views(block: str, first_line: int) -> Batch:
    """The rows have text, time, host (or null), target, ip_address, referrer and user_agent."""
    texts = pl.Series("text", [block]).str.split("\n").explode().str.strip_chars()
    lines = texts.to_frame().with_row_index("line", first_line).filter(pl.col("text") != "")
    batch = Batch.sorted_out(_cut(lines, is_finished=block.endswith("\n")))
    target = pl.col("request").str.slice(len("GET ")).str.replace(r" HTTP/[0-9.]+$", "")
    path = _before(_before(pl.col("target"), "?"), "#")
    excluded = (pl.col("path").str.starts_with(prefix) for prefix in conf.excluded_paths())
    head, is_combined = pl.col("head"), pl.col("gap") == " "
    client = pl.when("has_host").then(head.str.splitn(" ", 2).struct[1]).otherwise(head)
    views = (
        batch.rows.lazy()
        .filter(pl.col("request").str.starts_with("GET "))
        .filter(pl.col("outcome").str.contains("^ (?:2|304)"))
        .with_columns(target=target.str.replace(r"^(?i:https?)://[^/?]*/?", "/"))
        .with_columns(path=path)
        .filter(pl.col("path").str.starts_with("/"), pl.col("path").str.contains(PAGE))
        .filter(~pl.any_horizontal(False, *excluded))
        .with_columns(has_host=head.str.contains(STARTS_WITH_HOST))
        .select(
            "text",
            "time",
            "target",
            host=pl.when("has_host").then(_before(head, " ")),
            ip_address=_before(client.str.replace_all(", ", ",", literal=True), " "),
            referrer=pl.when(is_combined, pl.col("referrer") != "-").then("referrer"),
            user_agent=pl.when(is_combined).then("agent"),
        )
        .collect()
    )
    views = views.with_columns(
        _unescaped(views[column]) for column in ("target", "referrer", "user_agent")
    )
    return Batch(views, batch.rejected, batch.rows.height - views.height)
