"""The base class that sees one record at a time. It adapts records to the engine's frames."""

from collections.abc import Callable, Iterable
from datetime import date
from functools import cached_property
from operator import attrgetter
from typing import Any

import polars as pl
from django.db import models

from appenders.base import Attempt, BaseAppender
from appenders.clock import Clock
from appenders.errors import Reject, RejectedRows, describe
from appenders.models import Checkpoint
from appenders.rows import Rows, field_of, key_of
from stats import sql
from stats.increments import Increments
from stats.sql.frames import dtype_of


class Appender(BaseAppender):
    """Subclass it with `name`, `model`, `statistics` and `add_data_records`."""

    _clock: Clock | None = None
    _days: dict[tuple[Any, ...], date] = {}

    def add_data_records(self, records: list[Any], increments: Increments) -> None:
        raise NotImplementedError

    def to_data_record(self, value: Any) -> Any:
        """What `add_data_records` gets for a row. None passes the row over."""
        return value

    def business_date(self, record: Any) -> date:
        """The day of a row, or of a record that has the row's time fields."""
        if known := self._days.get(self._times_or_key(record)):
            return known
        has = record.__contains__ if isinstance(record, dict) else lambda n: hasattr(record, n)
        if not any(map(has, self.time_fields)):
            raise TypeError(f"business_date() needs a record with {' or '.join(self.time_fields)}.")
        clock = self._clock or Clock(Checkpoint(name=self.saved_name))
        dated = clock.stamp(self.as_frame(Rows.of([record])), self.time_fields)
        day: date = dated["business_date"][0]
        return day

    def read(self, queryset: models.QuerySet) -> list[Any]:
        with sql.quick_times(sql.connection_of(self.model)):
            return list(queryset)

    def as_frame(self, rows: Rows) -> pl.DataFrame:
        times = [
            pl.Series(
                name,
                [field_of(value, name) for value in rows.values],
                dtype_of(self.model._meta.get_field(name)),
            )
            for name in self.time_fields
        ]
        return pl.DataFrame([rows.keys.alias("id"), *times])

    def add_up(self, dated: pl.DataFrame, attempt: Attempt) -> None:
        values, self._clock = attempt.rows.values, attempt.clock
        days = dated["business_date"].to_list()
        self._days = dict(zip(map(self._times_or_key, values), days, strict=True))
        by_key = zip(attempt.rows.keys.to_list(), values, strict=True)
        records = _for_each(by_key, self.to_data_record)
        try:
            if records:
                self.add_data_records(list(records.values()), attempt.increments)
        except Reject:
            # Rejections may be many, so one pass over the records beats the engine's halving.
            unused = Increments(self.declarations)
            _for_each(records.items(), lambda record: self.add_data_records([record], unused))
            raise

    def _times_or_key(self, record: Any) -> tuple[Any, ...]:
        """All that a record's day depends on: its times or, without any, which row it is."""
        try:
            times: tuple[Any, ...] = self._times_of(record)
        except AttributeError:
            times = tuple(field_of(record, name) for name in self.time_fields)
        return times if any(times) else (*times, key_of(record))

    @cached_property
    def _times_of(self) -> Callable[[Any], Any]:
        get = attrgetter(*self.time_fields)
        return get if len(self.time_fields) > 1 else lambda record: (get(record),)


def _for_each(pairs: Iterable[tuple[Any, Any]], hook: Callable[[Any], Any]) -> dict[Any, Any]:
    """The hook's results that are not None. It tells the engine which rows raised Reject."""
    results, reasons = {}, {}
    for key, record in pairs:
        try:
            if (result := hook(record)) is not None:
                results[key] = result
        except Reject as reason:
            reasons[key] = describe(reason)
    if reasons:
        raise RejectedRows(reasons)
    return results
