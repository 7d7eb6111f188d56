"""Figures parked on disk, so that memory holds one statistic's month at a time."""

from collections import defaultdict
from datetime import date
from itertools import islice

import polars as pl

from stats.declarations import Scope
from stats.figures import KEYS, by_month, stacked, summed
from stats.streaming.spool import Spool

Shelf = tuple[Scope, str, date]
_FRAMES_A_SUM = 32


class Staging:
    def __init__(self) -> None:
        self._spool = Spool()
        self._months: dict[tuple[Scope, str], set[date]] = defaultdict(set)

    def close(self) -> None:
        self._spool.close()

    def add(self, scope: Scope, figures: pl.DataFrame) -> None:
        for (name, month), rows in by_month(figures).items():
            self._spool.add(rows, (scope, name, month))
            self._months[scope, name].add(month)

    def months(self, scope: Scope, name: str) -> set[date]:
        return set(self._months[scope, name])

    def read(self, shelf: Shelf) -> pl.DataFrame:
        scope, frames = shelf[0], self._spool.frames(shelf)
        figures = stacked(scope, [])
        while some := list(islice(frames, _FRAMES_A_SUM)):
            figures = summed(pl.concat([figures, *some]), KEYS[scope])
        return figures
