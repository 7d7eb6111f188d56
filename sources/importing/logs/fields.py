"""The fields of a request, under whichever names a log gives them."""

import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import polars as pl

NAMES: dict[str, list[str]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
FIELD_OF = {name: field for field, names in NAMES.items() for name in names}
# A request needs one field of each.
NEEDED = {
    "time": {"time", "date"},
    "path": {"request", "target", "path"},
    "status": {"status"},
}
ORIGIN = r"^(?i:https?)://([^/?]*)/?"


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


def as_requests(named: pl.DataFrame) -> pl.LazyFrame:
    """Adds a column for each field. `method`, `target` and `time` are whole, however written."""

    def first(field: str) -> pl.Expr:
        names = [pl.col(name) for name in NAMES[field] if name in named.columns]
        # An agent of "-" was not sent, while a null one was not recorded.
        last_resort = names if field == "agent" else []
        return pl.coalesce(*map(filled, names), *last_resort, pl.lit(None, pl.String))

    time, path, query = pl.col("time"), pl.col("path"), pl.col("query").str.strip_prefix("?")
    request = pl.col("request").str.splitn(" ", 2).struct
    written = pl.coalesce("target", path)
    target = pl.coalesce("target", request[1].str.replace(r" HTTP/[0-9.]+$", ""), path, request[0])
    apart = pl.when(~pl.col("target").str.contains("?", literal=True)).then("?" + query)
    is_clock = time.str.contains("^[0-9]{1,2}:")
    return (
        named.lazy()
        .with_columns(**{field: first(field) for field in NAMES})
        .with_columns(
            time=pl.coalesce(pl.when(is_clock).then(pl.col("date") + " " + time), time, "date"),
            method=pl.coalesce("method", pl.when(request[1].is_not_null()).then(request[0])),
            # Not from the request line, where only those who look for open proxies put a host.
            host=pl.coalesce("host", written.str.extract(ORIGIN)),
            target=target,
        )
        .with_columns(target=pl.coalesce(pl.col("target") + apart, "target"))
        .with_columns(pl.col("target").str.replace(ORIGIN, "/"))
    )
