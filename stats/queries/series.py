"""Sums over time. Visitors are counted distinct, never summed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import polars as pl
from pyroaring import BitMap

from stats.declarations import Scope
from stats.figures import KEYS, VALUES
from stats.increments import UNIQUE_VISITOR
from stats.queries.periods import Period
from stats.queries.reading import Subject, read
from stats.visitors import daily_sets

Number = int | Decimal
#: What a row of `rating_stars` adds to the sum of all stars given.
STARS = pl.col("record_value") * pl.col("record_type").cast(pl.Int8, strict=False)
_ADDENDS = {
    "value": pl.col("record_value"),
    "amount": pl.col("record_decimal_value"),
    "stars": STARS,
}


@dataclass(frozen=True)
class Sum:
    """A statistic's sum over one record type, or over all of them but `without`."""

    statistic: str
    record_type: str | None = None
    without: str | None = None
    of: Literal["value", "amount", "stars"] = "value"

    def expression(self, *, among_others: bool) -> pl.Expr:
        tests = [pl.col("statistic_name") == self.statistic] if among_others else []
        if self.record_type is not None:
            tests.append(pl.col("record_type") == self.record_type)
        if self.without is not None:
            tests.append(pl.col("record_type") != self.without)
        return (_ADDENDS[self.of].filter(tests) if tests else _ADDENDS[self.of]).sum()


@dataclass(frozen=True)
class Series:
    total: Number
    values: list[Number]


def series(subject: Subject, sums: Collection[Sum], buckets: Sequence[Period]) -> dict[Sum, Series]:
    """Each sum in each of the consecutive buckets, and over them all. An empty bucket is 0."""
    visitors = {each for each in sums if each.statistic == UNIQUE_VISITOR}
    found = {each: _distinct_visitors(each.record_type or "IP", buckets) for each in visitors}
    if plain := list(set(sums) - visitors):
        found |= _summed(subject, plain, buckets)
    return found


def _summed(subject: Subject, sums: list[Sum], buckets: Sequence[Period]) -> dict[Sum, Series]:
    types = [each.record_type for each in sums if each.record_type is not None]
    statistics = {each.statistic for each in sums}
    named = [
        each.expression(among_others=len(statistics) > 1).alias(str(place))
        for place, each in enumerate(sums)
    ]
    used = {"statistic_date"}.union(*(expression.meta.root_names() for expression in named))
    figures = read(
        subject,
        statistics,
        Period(buckets[0].first, buckets[-1].last),
        by_day=True,
        record_types=set(types) if len(types) == len(sums) else None,
        without={*KEYS[Scope.ITEM], *VALUES} - used,
    )
    days = figures.group_by("statistic_date").agg(named)
    starts = pl.Series([bucket.first for bucket in buckets])
    places = starts.search_sorted(days["statistic_date"], side="right") - 1
    by_bucket = days.drop("statistic_date").group_by(places.alias("bucket")).sum()
    filled = by_bucket["bucket"].to_list()
    found = {}
    for place, each in enumerate(sums):
        values = dict(zip(filled, by_bucket[str(place)].to_list(), strict=True))
        found[each] = Series(sum(values.values()), [values.get(b, 0) for b in range(len(buckets))])
    return found


def _distinct_visitors(record_type: str, buckets: Sequence[Period]) -> Series:
    days = daily_sets(record_type, buckets[0].first, buckets[-1].last)
    sets = [_union([days[day] for day in bucket.dates() if day in days]) for bucket in buckets]
    return Series(len(_union(sets)), [len(visitors) for visitors in sets])


def _union(sets: list[BitMap]) -> BitMap:
    return sets[0] if len(sets) == 1 else BitMap.union(BitMap(), *sets)
