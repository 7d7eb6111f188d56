"""The fields of a request, under whichever names a log gives them."""

import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import polars as pl

from sources.parsing.log_fields import ORIGIN

NAMES: dict[str, list[str]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
FIELD_OF = {name: field for field, names in NAMES.items() for name in names}
# A request needs one field of each.
NEEDED = {
    "time": {"time", "date"},
    "path": {"request", "target", "path"},
    "status": {"status"},
}
ESCAPE = re.compile(rb"\\x([0-9a-fA-F]{2})")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`cs(User-Agent)` as `cs_user_agent`."""
    return re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")


def lacking(names: Iterable[str]) -> str:
    """What a request needs and these names do not give, in words."""
    fields = {FIELD_OF.get(name) for name in names}
    return " and no ".join(need for need, among in NEEDED.items() if not fields & among)


def filled(text: pl.Expr) -> pl.Expr:
    return pl.when(text != "-", text != "").then(text)


def as_requests(named: pl.DataFrame) -> pl.DataFrame:
    """Adds a column for each field that is there. `method`, `target` and `time` are whole."""
    fields, columns = {}, set(named.columns)
    for field, names in NAMES.items():
        if there := [pl.col(name) for name in names if name in columns]:
            # An agent of "-" was not sent, while a null one was not recorded.
            fields[field] = pl.coalesce(*map(filled, there), *(there if field == "agent" else []))
    requests = named.with_columns(**fields)

    def first(*among: str | pl.Expr) -> pl.Expr:
        there = [each for each in among if not isinstance(each, str) or each in fields]
        return pl.coalesce(there or pl.lit(None, pl.String))

    time, target = pl.col("time"), pl.col("target")
    whole = {"time": first("time", "date"), "target": first("target", "path")}
    if "date" in fields and "time" in fields:
        day = pl.when(time.str.contains("^[0-9]{1,2}:")).then("date")
        whole["time"] = first(day + " " + time, "time", "date")
    if "request" in fields:
        words = pl.col("request").str.splitn(" ", 2).struct
        asked = words[1].str.replace(r" HTTP/[0-9.]+$", "")
        whole["target"] = first("target", asked, "path", words[0])
        whole["method"] = first("method", pl.when(words[1].is_not_null()).then(words[0]))
    # Not from the request line, where only those who look for open proxies put a host.
    requests = requests.with_columns(**whole, origin=first("target", "path"))
    if not requests["target"].str.starts_with("/").all() or "request" in fields:
        host = first("host", pl.col("origin").str.extract(ORIGIN))
        requests = requests.with_columns(target.str.replace(ORIGIN, "/"), host=host)
    if "query" in fields:
        query = "?" + pl.col("query").str.strip_prefix("?")
        apart = pl.when(~target.str.contains("?", literal=True)).then(query)
        requests = requests.with_columns(target=pl.coalesce(target + apart, target))
    return requests


def unescaped(column: pl.Series) -> pl.Series:
    r"""With characters in place of the \x escapes of their bytes."""
    escaped = column.str.contains(r"\\x|\x00").arg_true()
    if escaped.is_empty():
        return column
    return column.scatter(escaped, [_unescape(text) for text in column.gather(escaped)])


def _unescape(text: str) -> str:
    raw = ESCAPE.sub(lambda match: bytes([int(match[1], 16)]), text.encode())
    return raw.decode(errors="replace").replace("\0", "\ufffd")
