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


def page_views(requests: pl.LazyFrame) -> pl.LazyFrame:
    target, path = pl.col("target"), pl.col("path")
    # Servers take //a for /a, and Java's put the session after a semicolon.
    bare = target.str.replace(r"(?s)[?#;].*", "").str.replace("^//+", "/")
    is_no_page = path.str.contains(rf"(?i)\.(?:{EXTENSIONS})$|{PATHS}")
    return (
        requests.filter(
            pl.col("method").fill_null("GET") == "GET",
            pl.col("status").str.contains("^(?:20[0-36]|304)$"),
        )
        .with_columns(path=bare)
        .filter(path.str.starts_with("/"), ~is_no_page | path.str.contains(f"(?i){EXCEPTIONS}"))
        .filter(
            ~pl.any_horizontal(False, *map(path.str.starts_with, conf.excluded_paths())),
            ~target.str.contains(f"(?i)[?&](?:{PARAMETERS})(?:[&#]|$)"),
            ~_is_background(),
        )
    )


def _is_background() -> pl.Expr:
    """By the headers, where the log records them."""
    is_navigation = pl.coalesce(
        pl.col("fetch_mode") == "navigate",
        pl.col("fetch_destination").is_in(["document", "iframe", "frame"]),
    )
    return pl.any_horizontal(
        ~is_navigation,
        ~pl.col("content_type").str.contains("(?i)^(?:text/|application/x)html"),
        pl.col("purpose").str.contains("(?i)prefetch|preview"),
        pl.col("requested_with") == "XMLHttpRequest",
        # At the debug level, Caddy's proxy logs each request once more.
        pl.col("logger").str.starts_with("http.handlers."),
    ).fill_null(False)
