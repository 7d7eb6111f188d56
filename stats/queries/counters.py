"""A question's sums that the daily tables hold."""

from collections import defaultdict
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


class Counters:
    """Reads each sum once, also for several questions about parts of one period."""

    def __init__(self, period: Period) -> None:
        self._period = period
        self._sums: DailySums = {}

    def daily_sums(self, names: set[str]) -> DailySums:
        for scope in Scope:
            if unread := {n for n in names - self._sums.keys() if COUNTERS[n].scope == scope}:
                self._read(scope, unread)
        return {name: self._sums[name] for name in names}

    def _read(self, scope: Scope, names: set[str]) -> None:
        statistics = {COUNTERS[name].statistic for name in names}
        figures = read(scope, statistics, self._period, by_day=True, without=ITEM_KEY)
        keys = "statistic_name", "record_type", "statistic_date"
        by_day = figures.group_by(keys).agg(pl.col(VALUES).sum())
        for name in names:
            statistic, column, _ = COUNTERS[name]
            sums = self._sums[name] = defaultdict(dict)
            own = by_day.filter(pl.col(column) != 0, statistic_name=statistic)
            for record_type, day, value in own.select(*keys[1:], column).iter_rows():
                sums[record_type][day] = value


def comparable_days() -> Period:
    """From the first visit or the first order, whichever is later, to the last visit."""
    keys = [(Scope.SITE, VISIT), (Scope.SITE, COUNTERS["orders"].statistic)]
    if len(covered := coverage(keys)) < len(keys):
        return Period.ending(EARLIEST, 0)
    visits, orders = (covered[key] for key in keys)
    return Period(max(visits.first, orders.first), visits.last)
