"""Adds a batch up in memory, and finds the rows that cannot be counted. Nothing is written."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl
from django.db import DataError
from pyroaring import BitMap64

from appenders.base import Attempt
from appenders.clock import Clock
from appenders.engine import marks
from appenders.engine.marks import Marks
from appenders.engine.paging import Batch, Paging
from appenders.errors import OUTAGES, Refusal, Reject, RejectedRows, describe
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
    additions: list[Additions]
    rejected: dict[Any, str]
    #: The ids of the rows that have no time.
    undated: BitMap64
    marks: Marks = field(default_factory=Marks)
    token: Any = None


class Tallier:
    """Tallies consecutive batches. Each sees those before it as counted, saved or not."""

    def __init__(
        self,
        paging: Paging,
        clock: Clock,
        counted_before: Callable[[BitMap64], BitMap64] = lambda ids: BitMap64(),
        *,
        may_blame_code: bool = True,
    ) -> None:
        self._paging, self._appender, self._clock = paging, paging.appender, clock
        self._counted_before, self._may_blame_code = counted_before, may_blame_code
        self._counted = BitMap64()

    def tally(self, batch: Batch, rejected: dict[Any, str] | None = None) -> Tally:
        rejected = dict(rejected or {})
        rows = batch.rows.without(rejected)
        while isinstance(tally := self._attempt(rows), BaseException):
            if _is_unforeseen(tally) and self._may_blame_code:
                self._check_code(rows)
            rejected |= self._culprits(rows, tally)
            rows = rows.without(rejected)
        rejected |= tally.rejected
        own = Marks(self._paging.ids(batch.rows.keys), dead=self._paging.ids(rejected))
        self._counted |= own.counted
        return replace(tally, keys=batch.rows.keys, token=batch.token, rejected=rejected, marks=own)

    def _attempt(self, rows: Rows) -> Tally | BaseException:
        """Dates the rows, and has the appender normalize them and add them up."""
        appender = self._appender
        attempt = Attempt(rows, Increments(appender.declarations), self._clock, self._is_counted)
        if not rows:
            return Tally(rows.keys, [], {}, BitMap64())
        try:
            dated = self._clock.stamp(appender.as_frame(rows), appender.time_fields)
            undated = self._paging.ids(dated["id"].filter(dated["is_undated"]))
            appender.add_up(dated, attempt)
            return Tally(rows.keys, attempt.increments.additions(), attempt.rejected, undated)
        except (*OUTAGES, Refusal, UndeclaredStatistic):
            raise
        except (Exception, pl.exceptions.PanicException) as error:
            return error

    def _culprits(self, rows: Rows, error: BaseException) -> dict[Any, str]:
        """Halves the rows until it has those that fail."""
        if isinstance(error, RejectedRows):
            return error.reasons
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
        if len(sample) < _SAMPLE_SIZE:  # so that the verdict does not depend on the batch's size
            around = self._paging.neighbours(rows, _SAMPLE_SIZE)
            sample += [near[at : at + 1] for near in around for at in range(len(near))]
        errors = [e for e in map(self._attempt, sample) if isinstance(e, BaseException)]
        bugs = list(filter(_is_unforeseen, errors))
        enough = _SHARE_OF_FAILURES_TO_BLAME_CODE * len(sample)
        if len(bugs) >= max(enough, _FEWEST_FAILURES_TO_BLAME_CODE):
            raise Refusal(
                f"Nearly every row raises {describe(bugs[0])}. Fix the code of "
                f"{self._appender.name} and start it: it has kept its place."
            ) from bugs[0]

    def _is_counted(self, ids: pl.Series) -> pl.Series:
        asked = marks.bitmap(ids)
        counted = (self._counted_before(asked) | self._counted) & asked
        return ids.is_in(marks.series(counted).implode())


def _is_unforeseen(error: BaseException) -> bool:
    return not isinstance(error, Reject | DataError)
