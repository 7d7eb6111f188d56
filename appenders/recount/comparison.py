"""Compares one statistic's recount with what is stored, and can put the difference right."""

from collections.abc import Callable, Iterator
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl
from django.db.models import QuerySet, Sum

from appenders.recount.differences import Difference, described, described_malformed
from appenders.recount.replay import Replay
from appenders.recount.staging import Staging
from stats import sql
from stats.declarations import Scope, Statistic
from stats.figures import KEYS, minus, schema, stacked, summed
from stats.models import DAILY_MODELS, DATA_NAME_PREFIX, RecordCount
from stats.sql.frames import read_frame
from stats.storage import rollups
from stats.storage.days import Days, end_of
from stats.storage.writer import add_all_time, add_daily


class Comparison:
    """One that is to repair needs a place where its corrections are `parked` until then.

    On the `excused` days, differences from the recount are only counted.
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
        #: Days whose figures were edited, and that it neither reports nor repairs.
        self.edited_days: set[date] = set()
        self._malformed: list[dict[str, Any]] = []
        self._stale_rollups: list[date] = []
        self._all_time = stacked(scope, [])
        self._is_all_time_stale = False

    def differences(self, keep_alive: Callable[[], None]) -> Iterator[Difference]:
        for month in sorted(self._months()):
            yield from self._differences_in(month)
            keep_alive()
        if self._scope == Scope.SITE:
            yield from self._all_time_differences()

    def repair(self) -> None:
        assert self._parked
        scope = self._scope
        for key in self._malformed:
            self._daily().filter(**key).delete()
        for month in sorted(self._parked.months(scope, self._name)):
            add_daily(scope, self._parked.read((scope, self._name, month)))
            self._stored(month).filter(record_value=0, record_decimal_value=0).delete()
        for month in self._stale_rollups:
            right = self._replay.staging.read((scope, self._name, month))
            rollups.replace(scope, self._name, month, right)
        if self._is_all_time_stale:
            self._counts().delete()
            add_all_time(self._all_time)

    def _differences_in(self, month: date) -> Iterator[Difference]:
        """A day that is not recounted is held against its rollup, which no SQL edit reaches."""
        scope, keys, replay = self._scope, KEYS[self._scope], self._replay
        stored = read_frame(self._stored(month), list(schema(scope))).cast(schema(scope))
        malformed = sql.malformed_figures(self._stored(month), keys).cast(stored[keys].schema)
        stored = stored.join(malformed, keys, "anti")
        copy = rollups.days_of(scope, self._name, month)
        is_copy_same = copy is not None and minus(copy, stored, keys).is_empty()
        written = stored if copy is None or is_copy_same or not self._trusts(copy) else copy
        recount = replay.staging.read((scope, self._name, month))

        is_recounted = replay.days.cover() & ~self._is_excused
        excused = recount.filter(self._is_excused), written.filter(self._is_excused)
        self.excused_differences += len(minus(*excused, keys))
        if not self._parked and replay.depends_on_order(scope, self._statistic, month):
            totals = minus(recount, written, keys[:-1]).filter(is_recounted)
            yield from described(totals, written, "recounted")
            is_recounted = pl.lit(False)
        kept = written.filter(~is_recounted)
        right = pl.concat([recount.filter(is_recounted), kept])
        correction = minus(right, stored, keys)

        is_told = is_recounted if self._parked else replay.asked_days.cover()
        for rows in (correction, malformed):
            self.edited_days.update(rows.filter(~is_told)["statistic_date"])
        correction, malformed = correction.filter(is_told), malformed.filter(is_told)
        if self._parked:
            self._parked.add(scope, correction)
            self._malformed += malformed.select(keys).to_dicts()
            self.corrections += len(correction) + len(malformed.join(correction, keys, "anti"))
        else:
            yield from described_malformed(malformed, right, keys)
            others = correction.join(malformed, keys, "anti")
            yield from described(others.filter(is_recounted), stored, "recounted")
            yield from described(others.filter(~is_recounted), stored, "but counted as")

        if copy is None or len(correction if is_copy_same else minus(copy, right, keys)):
            self._stale_rollups.append(month)
            if self._parked:  # the repair reads the right month as the recount plus these
                replay.staging.add(scope, kept)
            if correction.is_empty():
                where = f"{month:%Y-%m} / {self._name} / rollup"
                yield Difference(where, "other figures", "recounted those of its days")
        if scope == Scope.SITE:
            both = pl.concat([self._all_time, right], how="diagonal")
            self._all_time = summed(both, ["statistic_name", "record_type"])

    def _trusts(self, copy: pl.DataFrame) -> bool:
        """Where a rollup and its days disagree, the all-time counts may tell which one changed."""
        is_sum_of_copies, is_sum_of_days = self._all_time_agrees
        return is_sum_of_copies if is_sum_of_copies != is_sum_of_days else not copy.is_empty()

    @cached_property
    def _all_time_agrees(self) -> tuple[bool, bool]:
        """With the rollups, and with the days."""
        if self._scope != Scope.SITE:
            return False, False
        copies = summed(rollups.read(self._scope, [self._name]), ["record_type"])
        counts, of_copies, of_days = (
            {record_type: value for record_type, value in pairs if value}
            for pairs in (
                self._counts().values_list("record_type", "record_count"),
                copies.select("record_type", "record_value").iter_rows(),
                self._daily().values_list("record_type").annotate(Sum("record_value")),
            )
        )
        return counts == of_copies, counts == of_days

    def _all_time_differences(self) -> Iterator[Difference]:
        stored = dict(self._counts().values_list("record_type", "record_count"))
        right = dict(self._all_time.select("record_type", "record_value").iter_rows())
        for record_type in sorted(stored.keys() | right.keys()):
            was, is_now = stored.get(record_type, 0), right.get(record_type, 0)
            if was != is_now:
                self._is_all_time_stale = True
                yield Difference(
                    f"all time / {self._name} / {record_type}", str(was), f"recounted {is_now}"
                )

    def _counts(self) -> QuerySet[RecordCount]:
        return RecordCount.objects.filter(data_name=DATA_NAME_PREFIX + self._name)

    def _stored(self, month: date) -> QuerySet:
        return self._daily().filter(statistic_date__range=(month, end_of(month)))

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
            day = days.filter(statistic_date__gt=end_of(day)).first()
        return months


def comparisons_of(
    replay: Replay, parked: Staging | None = None, excused: frozenset[date] = frozenset()
) -> list[Comparison]:
    declared = replay.statistics
    return [Comparison(replay, scope, s, parked, excused) for s in declared for scope in s.scopes]
