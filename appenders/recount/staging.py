"""Figures parked in a temporary folder, so that memory holds one statistic's month at a time."""

from collections import defaultdict
from datetime import date
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from stats.declarations import Scope
from stats.figures import KEYS, by_month, stacked, summed

Shelf = tuple[Scope, str, date]
_FILES_A_SHELF = 32


class Staging:
    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="daytally-recount-")
        self._numbers = count()
        self._files: dict[Shelf, list[Path]] = defaultdict(list)

    def close(self) -> None:
        self._folder.cleanup()

    def add(self, scope: Scope, figures: pl.DataFrame) -> None:
        for (name, month), rows in by_month(figures).items():
            shelf = (scope, name, month)
            self._write(shelf, rows)
            if len(self._files[shelf]) > _FILES_A_SHELF:
                merged = self.read(shelf)
                for file in self._files.pop(shelf):
                    file.unlink()
                self._write(shelf, merged)

    def months(self, scope: Scope, name: str) -> set[date]:
        return {month for *statistic, month in self._files if statistic == [scope, name]}

    def read(self, shelf: Shelf) -> pl.DataFrame:
        parts = (pl.read_ipc_stream(file) for file in self._files.get(shelf, []))
        return summed(stacked(shelf[0], parts), KEYS[shelf[0]])

    def _write(self, shelf: Shelf, rows: pl.DataFrame) -> None:
        file = Path(self._folder.name, str(next(self._numbers)))
        rows.write_ipc_stream(file, compression="lz4")
        self._files[shelf].append(file)
