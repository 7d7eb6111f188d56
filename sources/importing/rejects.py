"""The file of an import's rejected lines."""

from pathlib import Path
from typing import TextIO

import polars as pl
from defusedcsv import csv

from sources.importing.problems import CannotImport

MAX_TEXT = 100_000  # what a CSV reader takes in one field by default


class RejectFile:
    """Comes into being with its first line."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file: TextIO | None = None

    def add(self, rejected: pl.DataFrame) -> str:
        """Returns where the lines went."""
        text = pl.col("text").str.strip_chars_end("\n").str.head(MAX_TEXT)
        try:
            if self._file is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._file = self._path.open("w", encoding="utf-8", newline="")
                csv.writer(self._file).writerow(rejected.columns)
            csv.writer(self._file).writerows(rejected.with_columns(text).iter_rows())
        except OSError as error:
            raise CannotImport(
                f"Rejected lines cannot be saved in {self._path}: {error.strerror}. "
                "Set DAYTALLY_DATA_DIR to a folder that can be written."
            ) from None
        return str(self._path)

    def close(self) -> None:
        if self._file:
            self._file.close()
