"""The base class that counts one record at a time."""

from collections.abc import Callable
from datetime import date
from functools import cached_property
from operator import attrgetter
from typing import Any

import polars as pl
from django.db import models

from appenders.base import BaseAppender, Sheet
from appenders.clock import Clock
from appenders.errors import Reject, describe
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
        moment = self._moment(record)
        if known := self._days.get(moment):
            return known
        has = record.__contains__ if isinstance(record, dict) else lambda n: hasattr(record, n)
        if not any(map(has, self.time_fields)):
            raise TypeError(f"business_date() needs a record with {' or '.join(self.time_fields)}.")
        day: date = self._stamp(Rows.of([record]), [moment])["business_date"][0]
        return day

    def read(self, queryset: models.QuerySet) -> list[Any]:
        with sql.quick_times(sql.connection_of(self.model)):
            return list(queryset)

    def fill(self, sheet: Sheet, rows: Rows) -> None:
        self._clock = sheet.clock
        moments = list(map(self._moment, rows.values))
        stamped = self._stamp(rows, moments)
        self._days = dict(zip(moments, stamped["business_date"].to_list(), strict=True))
        sheet.undated += rows.keys.filter(stamped["is_undated"]).to_list()
        records: dict[Any, Any] = {}
        for key, value in zip(rows.keys.to_list(), rows.values, strict=True):
            try:
                if (record := self.to_data_record(value)) is not None:
                    records[key] = record
            except Reject as reason:
                sheet.rejected[key] = describe(reason)
        try:
            self._add(records, sheet)
        except Reject:
            # Rejections may be many, so one pass over the records beats halving.
            for key, record in records.items():
                try:
                    self._add({key: record}, sheet)
                except Reject as reason:
                    sheet.rejected[key] = describe(reason)
            self._add({key: r for key, r in records.items() if key not in sheet.rejected}, sheet)

    def _add(self, records: dict[Any, Any], sheet: Sheet) -> None:
        sheet.increments = Increments(self.declarations)
        if records:
            self.add_data_records(list(records.values()), sheet.increments)

    def _moment(self, record: Any) -> tuple[Any, ...]:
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

    def _stamp(self, rows: Rows, moments: list[tuple[Any, ...]]) -> pl.DataFrame:
        times = [
            pl.Series(name, [m[at] for m in moments], dtype_of(self.model._meta.get_field(name)))
            for at, name in enumerate(self.time_fields)
        ]
        clock = self._clock or Clock(Checkpoint(name=self.saved_name))
        return clock.stamp(pl.DataFrame([rows.keys.alias("id"), *times]), self.time_fields)
