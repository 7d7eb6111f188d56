"""Telling page views from a log's other requests, by the rules in pages.toml."""

import tomllib
from itertools import chain
from pathlib import Path

import polars as pl

from sources import conf

RULES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
EXTENSIONS = "|".join(" ".join(RULES["extensions"].values()).split())
PATHS, PARAMETERS, EXCEPTIONS = (
    "|".join(chain(*RULES[part].values())) for part in ("paths", "parameters", "exceptions")
)
SHOWN = ["200", "201", "202", "203", "206", "304"]
# What rules a request out, for each field that a log may record besides the path.
SIGNS = {
    "method": pl.col("method") != "GET",
    "content_type": ~pl.col("content_type").str.contains("(?i)^(?:text/|application/x)html"),
    "purpose": pl.col("purpose").str.contains("(?i)prefetch|preview"),
    "requested_with": pl.col("requested_with") == "XMLHttpRequest",
    # At the debug level, Caddy's proxy logs each request once more.
    "logger": pl.col("logger").str.starts_with("http.handlers."),
}
# The first of these that a request has tells whether it is a navigation.
NAVIGATION = {"fetch_mode": ["navigate"], "fetch_destination": ["document", "iframe", "frame"]}


def page_views(requests: pl.DataFrame) -> pl.DataFrame:
    signs = [sign for field, sign in SIGNS.items() if field in requests]
    if told := [pl.col(f).is_in(values) for f, values in NAVIGATION.items() if f in requests]:
        signs.append(~pl.coalesce(told))
    return requests.filter(
        pl.col("status").is_in(SHOWN),
        ~pl.any_horizontal(False, *signs).fill_null(False),
        pl.col("target").is_in(_pages(requests["target"].unique()).implode()),
    )


def _pages(targets: pl.Series) -> pl.Series:
    target, path = pl.col("target"), pl.col("path")
    # Servers take //a for /a, and Java's put the session after a semicolon.
    bare = target.str.replace(r"(?s)[?#;].*", "").str.replace("^//+", "/")
    excluded = "".join(f"|{pl.escape_regex(start)}" for start in conf.excluded_paths())
    is_no_page = path.str.contains(rf"(?i)\.(?:{EXTENSIONS})$|{PATHS}")
    pages = targets.to_frame().with_columns(path=bare)
    return pages.filter(
        ~is_no_page | path.str.contains(f"(?i){EXCEPTIONS}"),
        ~path.str.contains(f"^(?:$|[^/]{excluded})"),
        ~target.str.contains(f"(?i)[?&](?:{PARAMETERS})(?:[&#]|$)"),
    )["target"]


def unusual_extensions(targets: pl.Series) -> pl.Series:
    """Of page views, the endings that may be those of files which the rules do not know."""
    endings = targets.str.to_lowercase().str.extract(r"^[^?#;]*\.([a-z][a-z0-9]{1,9})(?:[?#;]|$)")
    return endings.filter(~endings.is_in(RULES["page_extensions"].split()))
