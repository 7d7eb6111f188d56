"""Record types and items, largest first. Frames have the columns `value` and `decimal_value`."""

from collections.abc import Sequence

import polars as pl

from stats.declarations import Scope
from stats.figures import MONEY, summed
from stats.increments import UNIQUE_VISITOR
from stats.queries.periods import Period
from stats.queries.reading import Subject, read
from stats.queries.series import STARS, Sum, series

ITEM_KEY = ["item_type", "item_id"]
VISITOR_KINDS = ["IP", "USER"]


def by_type(subject: Subject, statistic: str, period: Period) -> pl.DataFrame:
    if statistic == UNIQUE_VISITOR:
        return _ranked(_visitor_kinds(period), ["record_type"])
    return _ranked(read(subject, [statistic], period), ["record_type"])


def by_item(statistic: str, period: Period, *, types_apart: bool = False) -> pl.DataFrame:
    """Amounts are kept apart by record type, which is their currency."""
    figures = read(Scope.ITEM, [statistic], period)
    apart = types_apart or (figures["record_decimal_value"] != 0).any()
    return _ranked(figures, [*ITEM_KEY, "record_type"] if apart else ITEM_KEY)


def rated_items(period: Period) -> pl.DataFrame:
    """Items by their number of ratings, with their average `stars`."""
    figures = read(Scope.ITEM, ["rating_stars"], period)
    rated = figures.group_by(ITEM_KEY).agg(value=pl.col("record_value").sum(), stars=STARS.sum())
    return (
        rated.filter(pl.col("value") > 0)
        .with_columns(stars=pl.col("stars").cast(pl.Float64) / pl.col("value").cast(pl.Float64))
        .sort(["value", "stars", *ITEM_KEY], descending=[True, True, False, False])
    )


def _visitor_kinds(period: Period) -> pl.DataFrame:
    counted = series(Scope.SITE, [Sum(UNIQUE_VISITOR, kind) for kind in VISITOR_KINDS], [period])
    return pl.DataFrame(
        [(each.record_type, visitors.total, 0) for each, visitors in counted.items()],
        {"record_type": pl.String, "record_value": pl.Int128, "record_decimal_value": MONEY},
        orient="row",
    )


def _ranked(figures: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    totals = summed(figures, keys).rename(
        {"record_value": "value", "record_decimal_value": "decimal_value"}
    )
    return totals.sort(["value", *keys], descending=[True, *[False] * len(keys)])
