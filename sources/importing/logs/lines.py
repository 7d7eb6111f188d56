"""Cutting a log's lines by their formats, and keeping those that are page views."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import polars as pl

from sources.importing import times
from sources.importing.files import MAX_LINE
from sources.importing.fingerprints import fingerprint
from sources.importing.importer import Batch
from sources.importing.logs import formats, json_lines
from sources.importing.logs.fields import as_requests
from sources.importing.logs.format_strings import pattern_of
from sources.importing.logs.formats import Format, Rewrites
from sources.importing.logs.layouts import layout_key
from sources.importing.logs.pages import page_views
from sources.importing.options import Options
from sources.importing.problems import CannotImport
from sources.importing.table import because

THREADS = 2
ESCAPED_QUOTES = {r"\\": r"\x5c", r"\"": r"\x22"}
ESCAPE = re.compile(rb"\\x([0-9a-fA-F]{2})")
HAS_OFFSET = r"(?i)^[0-9.]+$|:[0-9.,]+ ?(?:z|utc|gmt|[-+][0-9:]+)+$"
# Servers' own names for formats that need no description.
KNOWN_NAMES = ("", "common", "combined", "vhost_combined", "main")


class LineReader:
    """Serves one pass over one file."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._given = None
        if options.log_format.strip().lower() not in KNOWN_NAMES:
            self._given = Format("as given", pattern_of(options.log_format))
        self.next_line = 1
        self._w3c_header: str | None = None
        self.used_zone = False

    def read(self, blocks: Iterable[str]) -> Iterator[Batch]:
        """Each block's page views, in the order of their lines. Two blocks are cut at a time."""
        with ThreadPoolExecutor(THREADS) as pool:
            pending: deque[Future[Batch]] = deque()
            for block in blocks:
                pending.append(pool.submit(self._page_views, self._lines(block)))
                if len(pending) > THREADS:
                    yield pending.popleft().result()
            yield from (batch.result() for batch in pending)

    def _page_views(self, block: pl.DataFrame) -> Batch:
        views, rejected, passed_over = [], [], 0
        for log_format, lines in self._cut(block):
            batch = Batch.sorted_out(lines)
            rejected.append(batch.rejected)
            if batch.rows.height:
                found = page_views(as_requests(batch.rows)).collect()
                passed_over += batch.rows.height - found.height
                batch = Batch.sorted_out(self._timed(found, log_format))
                rejected.append(batch.rejected)
                views.append(_kept(batch.rows, log_format))
        rows = pl.concat(views).sort("line") if views else pl.DataFrame()
        return Batch(rows, pl.concat(rejected).sort("line"), passed_over)

    def _lines(self, block: str) -> pl.DataFrame:
        """`text` is the line as it stands, and `body` what the web server wrote of it."""
        texts = pl.Series("text", [block]).str.split("\n").explode().str.strip_chars()
        lines = texts.to_frame().with_row_index("line", self.next_line)
        self.next_line += len(texts) - 1
        lines = lines.with_columns(is_unfinished=pl.col("line") == self.next_line)
        lines = lines.filter(pl.col("text") != "")
        body = lines["text"].clone()
        if len(wrapped := body.str.starts_with('{"log":').arg_true()):
            body.scatter(wrapped, [json_lines.unwrapped(line) for line in body.gather(wrapped)])
        if body.str.contains("|".join(pattern for pattern, _ in formats.PREFIXES)).any():
            body = _rewritten(body, formats.PREFIXES)
        too_long = pl.col("text").str.len_bytes() > MAX_LINE
        reason = pl.when(too_long).then(pl.lit("it is too long"))
        return self._under_headers(lines.with_columns(body=body, reason=reason))

    def _cut(self, lines: pl.DataFrame) -> Iterator[tuple[Format, pl.DataFrame]]:
        """Each format that occurs, with its lines and their named columns."""
        body = pl.col("body")
        if self._given:
            tried, unfit = [self._given], "it is not in the given log format"
        else:
            tried, unfit = formats.LINE_FORMATS, "it is not in a known log format"
            yield from json_lines.cut(lines.filter(body.str.starts_with("{")))
            lines = lines.filter(~body.str.starts_with("{"))
        lines = lines.with_columns(body.str.replace_many(ESCAPED_QUOTES))
        if "header" in lines.columns and lines.height and not self._given:
            left = []
            for (header,), section in lines.group_by("header", maintain_order=True):
                if header:
                    fitting, section = _fitting(section, formats.w3c(header))
                    values = pl.exclude(section.columns).str.strip_chars('"')
                    yield formats.w3c(header), fitting.with_columns(values)
                left.append(section)
            lines = pl.concat(left)
        for log_format in tried:
            if lines.height:
                fitting, lines = _fitting(lines, log_format)
                yield log_format, _whole(fitting) if log_format.has_unnamed_fields else fitting
        lines = lines.with_columns(reason=because(_quotes() % 2 == 1, "a quote is not closed"))
        yield formats.COMMON, lines.with_columns(reason=because(pl.lit(True), unfit))

    def _under_headers(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Drops comments. In a W3C log, gives each line the `#Fields:` header above it."""
        is_comment = lines["body"].str.starts_with("#")
        if not self._w3c_header and not is_comment.any():
            return lines
        headers = lines["body"].str.extract("^#Fields:(.{1,5000})").forward_fill()
        lines = lines.with_columns(header=headers).with_columns(
            pl.col("header").fill_null(pl.lit(self._w3c_header, pl.String))
        )
        self._w3c_header = lines["header"][-1] if lines.height else self._w3c_header
        return lines.filter(~is_comment)

    def _timed(self, views: pl.DataFrame, log_format: Format) -> pl.DataFrame:
        written = views["time"]
        time = written.str.to_datetime("%d/%b/%Y:%H:%M:%S %z", time_unit="us", strict=False)
        if time.has_nulls():
            # Unix times finer than milliseconds are cut to those.
            written = written.str.replace(r"^([0-9]{13})(?:[0-9]{3}){1,2}$", "$1")
            order = self._options.date_order
            if not order and (unclear := written.str.contains(times.DAY_AND_MONTH)).any():
                raise CannotImport(
                    f"In the time {written.filter(unclear)[0]!r}, either number may be the month.",
                    "date_order",
                    "Add --date-order dmy or --date-order mdy.",
                )
            time = times.read(written, order, log_format.zone or self._options.zone)
            is_local = time.is_not_null() & ~written.str.contains(HAS_OFFSET)
            if not log_format.zone and is_local.any():
                self.used_zone = True
        views = views.with_columns(time=time)
        return views.with_columns(reason=because(pl.col("time").is_null(), "its time is no date"))


def _fitting(lines: pl.DataFrame, log_format: Format) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The lines that fit the format, cut, and the others."""
    named = lines["body"].str.extract_groups(log_format.pattern).struct.unnest()
    fits = named.to_series().is_not_null()
    return lines.hstack(named).filter(fits), lines.filter(~fits)


def _quotes() -> pl.Expr:
    return pl.col("body").str.count_matches('"', literal=True)


def _whole(lines: pl.DataFrame) -> pl.DataFrame:
    """Rejects lines that end early. That of a log still being written may end between fields."""
    lines = lines.with_columns(quotes=_quotes())
    quotes = pl.col("quotes")
    lines = lines.with_columns(reason=because(quotes % 2 == 1, "a quote is not closed"))
    is_cut_off = pl.col("is_unfinished") & (quotes < quotes.shift())
    return lines.with_columns(reason=because(is_cut_off, "it is cut off"))


def _rewritten(texts: pl.Series, rewrites: Rewrites) -> pl.Series:
    for pattern, replacement in rewrites:
        texts = texts.str.replace_all(pattern, replacement)
    return texts


def _kept(views: pl.DataFrame, log_format: Format) -> pl.DataFrame:
    """What it takes to settle each view's client, host and agent once the whole file is seen."""
    return views.select(
        fingerprint(views["text"]),
        *("line", "time", "peer", "forwarded", "host"),
        target=_rewritten(views["target"], log_format.in_urls),
        referrer=_rewritten(views["referrer"], log_format.in_urls),
        agent=_rewritten(views["agent"], log_format.in_agents),
        layout=layout_key(log_format),
        unnamed=pl.when(log_format.has_unnamed_fields).then("body"),
        has_method=pl.col("method").is_not_null(),
        shows_browser=pl.col("body").str.contains("Mozilla/", literal=True),
    )


def unescaped(column: pl.Series) -> pl.Series:
    r"""With characters in place of the \x escapes of their bytes."""
    escaped = column.str.contains(r"\\x|\x00").arg_true()
    if escaped.is_empty():
        return column
    return column.scatter(escaped, [_unescape(text) for text in column.gather(escaped)])


def _unescape(text: str) -> str:
    raw = ESCAPE.sub(lambda match: bytes([int(match[1], 16)]), text.encode())
    return raw.decode(errors="replace").replace("\0", "\ufffd")
