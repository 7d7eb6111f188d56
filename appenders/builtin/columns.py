"""The normalizers, applied to a frame's columns."""

import polars as pl

from appenders import conf, map_distinct
from appenders.normalize.bots import is_bot
from appenders.normalize.codes import code
from appenders.normalize.known_sources import known_sources
from appenders.normalize.traffic import TrafficRules
from appenders.normalize.url import parse_page, referrer_host

PAYMENT_STATUSES = ["UNPAID", "PAID", "REFUNDED", "CANCELLED"]
IS_PAID = pl.col("payment_status") == "PAID"


def with_codes(rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
    for column in columns:
        rows = map_distinct(rows, [column], code, **{column: pl.String})
    return rows


def one_of(column: str, codes: list[str]) -> dict[str, pl.Expr]:
    """The rejection of any other code."""
    return {
        f"The {column} is none of {', '.join(codes)}.": ~pl.col(column).fill_null("").is_in(codes)
    }


def people(rows: pl.DataFrame) -> pl.DataFrame:
    return map_distinct(rows, ["user_agent"], is_bot, is_bot=pl.Boolean).filter(~pl.col("is_bot"))


def with_page_and_traffic(views: pl.DataFrame) -> pl.DataFrame:
    views = map_distinct(
        views,
        ["url"],
        parse_page,
        domain_name=pl.String,
        page_path=pl.String,
        has_click_id=pl.Boolean,
        utm_source=pl.String,
        utm_medium=pl.String,
        utm_campaign=pl.String,
    )
    views = map_distinct(views, ["referrer"], referrer_host, referrer=pl.String)
    return map_distinct(
        views,
        ["domain_name", "referrer", "has_click_id", "utm_source", "utm_medium"],
        TrafficRules(conf.domains(), known_sources(conf.sources_file())).classify,
        traffic_channel=pl.String,
        traffic_source=pl.String,
        referrer_host=pl.String,
    )
