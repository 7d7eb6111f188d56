"""A question's sums that the daily tables hold."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date

import polars as pl

from stats.declarations import VISIT, Scope
from stats.figures import VALUES
from stats.queries.coverage import coverage
from stats.queries.periods import EARLIEST, Period
from stats.queries.rankings import ITEM_KEY
from stats.queries.reading import read
from stats.queries.series import Number
from stats.queries.vocabulary import COUNTERS

#: By the sum's name and then by record type, which for money is the currency.
DailySums = dict[str, dict[str, dict[date, Number]]]


def daily_sums(names: Iterable[str], period: Period) -> DailySums:
    sums: DailySums = {name: defaultdict(dict) for name in names}
    for scope in Scope:
        if not (counters := {n: COUNTERS[n] for n in sums if COUNTERS[n].scope == scope}):
            continue
        statistics = {counter.statistic for counter in counters.values()}
        figures = read(scope, statistics, period, by_day=True, without=ITEM_KEY)
        keys = "statistic_name", "record_type", "statistic_date"
        by_day = figures.group_by(keys).agg(pl.col(VALUES).sum())
        for name, counter in counters.items():
            own = by_day.filter(pl.col(counter.column) != 0, statistic_name=counter.statistic)
            for record_type, day, value in own.select(*keys[1:], counter.column).iter_rows():
                sums[name][record_type][day] = value
    return sums


def comparable_days() -> Period:
    """From the first visit or the first order, whichever is later, to the last visit."""
    keys = [(Scope.SITE, VISIT), (Scope.SITE, COUNTERS["orders"].statistic)]
    if len(covered := coverage(keys)) < len(keys):
        return Period.ending(EARLIEST, 0)
    visits, orders = (covered[key] for key in keys)
    return Period(max(visits.first, orders.first), visits.last)
