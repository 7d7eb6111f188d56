"""Adds a batch up in memory, and finds the rows that cannot be counted. Nothing is written."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl
from django.db import DataError
from pyroaring import BitMap64

from appenders.base import BaseAppender, Sheet
from appenders.clock import Clock
from appenders.engine import marks
from appenders.engine.paging import Batch, rows_with_keys
from appenders.errors import OUTAGES, Refusal, Reject, describe
from appenders.rows import Rows
from stats.additions import Additions
from stats.increments import Increments, UndeclaredStatistic

_SAMPLE_SIZE = 20
_FEWEST_FAILURES_TO_BLAME_CODE = 3
_SHARE_OF_FAILURES_TO_BLAME_CODE = 0.9


@dataclass(frozen=True)
class Tally:
    """It holds no rows, which would stay in memory until they are saved."""

    keys: pl.Series
    token: Any
    additions: list[Additions]
    visits: list[pl.DataFrame]
    rejected: dict[Any, str]
    undated: list[Any]


class Tallier:
    """Tallies consecutive batches. Each sees those before it as counted, saved or not."""

    def __init__(
        self,
        appender: BaseAppender,
        clock: Clock,
        counted_before: Callable[[pl.Series], BitMap64] = lambda ids: BitMap64(),
        *,
        may_blame_code: bool = True,
    ) -> None:
        self._appender, self._clock = appender, clock
        self._counted_before, self._may_blame_code = counted_before, may_blame_code
        self._counted = BitMap64()

    def tally(self, batch: Batch, rejected: dict[Any, str] | None = None) -> Tally:
        rejected = dict(rejected or {})
        outcome = self._attempt(batch.rows.without(rejected))
        while isinstance(outcome, BaseException):
            rows = batch.rows.without(rejected)
            if _is_unforeseen(outcome) and self._may_blame_code:
                self._check_code(rows)
            rejected |= self._culprits(rows, outcome)
            outcome = self._attempt(batch.rows.without(rejected))
        sheet, additions = outcome
        rejected |= sheet.rejected
        if self._appender.has_marks:
            self._counted |= marks.bitmap(batch.rows.keys) - BitMap64(rejected)
        return Tally(
            batch.rows.keys,
            batch.token,
            additions,
            sheet.increments.visits,
            rejected,
            sheet.undated,
        )

    def _attempt(self, rows: Rows) -> tuple[Sheet, list[Additions]] | BaseException:
        sheet = Sheet(Increments(self._appender.declarations), self._clock, self._is_counted)
        try:
            if rows:
                self._appender.fill(sheet, rows)
            additions = sheet.increments.additions()
        except (*OUTAGES, Refusal, UndeclaredStatistic):
            raise
        except (Exception, pl.exceptions.PanicException) as error:
            return error
        return sheet, additions

    def _culprits(self, rows: Rows, error: BaseException) -> dict[Any, str]:
        """Halves the rows until it has those that fail."""
        if len(rows) == 1:
            return {rows.keys[0]: describe(error)}
        culprits: dict[Any, str] = {}
        for half in rows.halves():
            if isinstance(outcome := self._attempt(half), BaseException):
                culprits |= self._culprits(half, outcome)
        return culprits or self._first_to_clash(rows, error)

    def _first_to_clash(self, rows: Rows, error: BaseException) -> dict[Any, str]:
        """For rows that fail only together: the one that ends the shortest failing run."""
        passing, failing = len(rows) // 2, len(rows)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            if isinstance(self._attempt(rows[:middle]), BaseException):
                failing = middle
            else:
                passing = middle
        return {rows.keys[failing - 1]: describe(error)}

    def _check_code(self, rows: Rows) -> None:
        """Stops the appender if nearly every row raises: dead letters would only hide a bug."""
        step = max(1, len(rows) // _SAMPLE_SIZE)
        sample = [rows[at : at + 1] for at in range(0, len(rows), step)]
        if len(sample) < _SAMPLE_SIZE:
            sample += self._neighbours(rows)
        errors = [e for e in map(self._attempt, sample) if isinstance(e, BaseException)]
        bugs = list(filter(_is_unforeseen, errors))
        enough = _SHARE_OF_FAILURES_TO_BLAME_CODE * len(sample)
        if len(bugs) >= max(enough, _FEWEST_FAILURES_TO_BLAME_CODE):
            raise Refusal(
                f"Nearly every row raises {describe(bugs[0])}. Fix the code of "
                f"{self._appender.name} and start it: it has kept its place."
            ) from bugs[0]

    def _neighbours(self, rows: Rows) -> list[Rows]:
        """Rows from around a small batch, so that the verdict does not depend on its size."""
        appender = self._appender
        if not appender.has_marks:
            return []
        first, last = rows.keys[0], rows.keys[-1]
        before = appender.history.filter(pk__lt=first).order_by("-pk")[:_SAMPLE_SIZE]
        after = appender.history.filter(pk__gt=last).order_by("pk")[:_SAMPLE_SIZE]
        ids = pl.Series(
            [*before.values_list("pk", flat=True), *after.values_list("pk", flat=True)],
            dtype=pl.Int64,
        )
        found = rows_with_keys(appender, ids)
        return [near[at : at + 1] for near in found for at in range(len(near))]

    def _is_counted(self, ids: pl.Series) -> pl.Series:
        counted = (self._counted_before(ids) | self._counted) & marks.bitmap(ids)
        return ids.is_in(marks.series(counted).implode())


def _is_unforeseen(error: BaseException) -> bool:
    return not isinstance(error, Reject | DataError)
