"""Compares one statistic's recount with what is stored, and can put the difference right."""

from calendar import monthrange
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import polars as pl
from django.db.models import QuerySet

from appenders.recount.days import Days
from appenders.recount.replay import Replay
from appenders.recount.staging import Staging
from stats import rollups, sql
from stats.declarations import Scope, Statistic
from stats.figures import KEYS, VALUES, minus, schema, spelled_key, stacked, summed
from stats.frames import read_frame
from stats.ledger import add_all_time, add_daily
from stats.models import DAILY_MODELS, DATA_NAME_PREFIX, RecordCount


@dataclass(frozen=True)
class Difference:
    where: str
    stored: str
    recounted: str

    def __str__(self) -> str:
        return f"{self.where}: stored {self.stored}, recounted {self.recounted}"


class Comparison:
    """One that is to repair needs a place where its corrections are `parked` until then.

    On the `excused` days, what is stored passes for right, and differences are only counted.
    """

    def __init__(
        self,
        replay: Replay,
        scope: Scope,
        statistic: Statistic,
        parked: Staging | None,
        excused: frozenset[date],
    ) -> None:
        self._replay, self._scope, self._statistic, self._parked = replay, scope, statistic, parked
        self._name = statistic.name
        #: How many daily figures `repair` changes. Those are not yielded one by one.
        self.corrections = 0
        self._is_excused = Days(only=excused).cover()
        self.excused_differences = 0
        self._stale_rollups: list[date] = []
        self._all_time = stacked(scope, [])
        self._is_all_time_stale = False

    def differences(self, keep_alive: Callable[[], None]) -> Iterator[Difference]:
        """Past a cap, which types are known depends on the order counted: totals are compared."""
        scope, keys = self._scope, KEYS[self._scope]
        is_capped = self._statistic.cap is not None
        by_totals = (
            not self._parked
            and is_capped
            and self._replay.ledger.cap(scope, self._statistic).is_full
        )
        for month in sorted(self._months()):
            stored = read_frame(self._stored(month), list(schema(scope))).cast(schema(scope))
            left_alone = stored.filter(~self._replay.days.cover())
            right = pl.concat([self._replay.staging.read((scope, self._name, month)), left_alone])
            correction = minus(right, stored, keys[:-1] if by_totals else keys)
            if excused := len(correction.filter(self._is_excused)):
                self.excused_differences += excused
                correction = correction.filter(~self._is_excused)
                right = pl.concat(
                    [right.filter(~self._is_excused), stored.filter(self._is_excused)]
                )
            right = stored if by_totals else right
            if self._parked:
                self._parked.add(scope, correction)
                self.corrections += len(correction)
            else:
                yield from _described(correction, stored)
            if len(correction) or not rollups.hold(scope, self._name, month, right):
                self._stale_rollups.append(month)
                if self._parked:  # the repair reads the right month as the recount plus these
                    self._replay.staging.add(scope, left_alone)
                if correction.is_empty():
                    yield Difference(
                        f"{month:%Y-%m} / {self._name} / rollup",
                        "other figures",
                        "those of its days",
                    )
            if scope == Scope.SITE:
                both = pl.concat([self._all_time, right], how="diagonal")
                self._all_time = summed(both, ["statistic_name", "record_type"])
            keep_alive()
        if scope == Scope.SITE:
            yield from self._all_time_differences()

    def repair(self) -> None:
        assert self._parked
        scope = self._scope
        for month in sorted(self._parked.months(scope, self._name)):
            add_daily(scope, self._parked.read((scope, self._name, month)))
            self._stored(month).filter(record_value=0, record_decimal_value=0).delete()
        for month in self._stale_rollups:
            right = self._replay.staging.read((scope, self._name, month))
            rollups.replace(scope, self._name, month, right)
        if self._is_all_time_stale:
            self._counts().delete()
            add_all_time(self._all_time)

    def _all_time_differences(self) -> Iterator[Difference]:
        stored = dict(self._counts().values_list("record_type", "record_count"))
        right = dict(self._all_time.select("record_type", "record_value").iter_rows())
        for record_type in sorted(stored.keys() | right.keys()):
            was, is_now = stored.get(record_type, 0), right.get(record_type, 0)
            if was != is_now:
                self._is_all_time_stale = True
                yield Difference(f"all time / {self._name} / {record_type}", str(was), str(is_now))

    def _counts(self) -> QuerySet[RecordCount]:
        return RecordCount.objects.filter(data_name=DATA_NAME_PREFIX + self._name)

    def _stored(self, month: date) -> QuerySet:
        return self._daily().filter(statistic_date__range=(month, _end_of(month)))

    def _daily(self) -> QuerySet:
        model = DAILY_MODELS[self._scope]
        return model.objects.using(sql.connection_of(model).alias).filter(statistic_name=self._name)

    def _months(self) -> set[date]:
        months = self._replay.staging.months(self._scope, self._name)
        months |= rollups.months(self._scope, self._name)
        days = self._daily().order_by("statistic_date").values_list("statistic_date", flat=True)
        day = days.first()
        while day:  # one index seek a month
            months.add(day.replace(day=1))
            day = days.filter(statistic_date__gt=_end_of(day)).first()
        return months


def comparisons_of(
    replay: Replay, parked: Staging | None = None, excused: frozenset[date] = frozenset()
) -> list[Comparison]:
    declared = replay.appender.declarations
    return [Comparison(replay, scope, s, parked, excused) for s in declared for scope in s.scopes]


def _end_of(month: date) -> date:
    return month.replace(day=monthrange(month.year, month.month)[1])


def _described(correction: pl.DataFrame, stored: pl.DataFrame) -> Iterator[Difference]:
    if correction.is_empty():
        return
    keys = [name for name in correction.columns if name not in VALUES]
    both = correction.join(summed(stored, keys), on=keys, how="left", suffix=" stored").sort(keys)
    where = spelled_key(correction)
    columns = [*VALUES, *(f"{name} stored" for name in VALUES)]
    for text, more, more_money, value, money in both.select(
        where, pl.col(columns).fill_null(0)
    ).iter_rows():
        yield Difference(text, _figure(value, money), _figure(value + more, money + more_money))


def _figure(value: int, money: Decimal) -> str:
    return f"{value}, {money:f}" if money else str(value)
