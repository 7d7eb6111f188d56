"""The file of an import's rejected lines."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl
from defusedcsv import csv

from sources import conf

MAX_TEXT = 100_000  # what a CSV reader takes in one field by default
MAX_CHARACTERS = 10_000_000


def folder() -> Path:
    return conf.data_dir() / "rejected"


def files() -> Iterator[Path]:
    return folder().glob("import-*.csv")


def path_of(number: int) -> Path:
    return folder() / f"import-{number}.csv"


class RejectFile:
    """Comes into being with its first line, and takes no more once it is full."""

    def __init__(self, number: int) -> None:
        self.path = path_of(number)
        self.lines, self._room = 0, MAX_CHARACTERS

    def add(self, rejected: pl.DataFrame) -> None:
        text = pl.col("text").str.strip_chars_end("\n").str.head(MAX_TEXT)
        rejected = rejected.with_columns(text)
        sizes = rejected["text"].str.len_chars() + rejected["reason"].str.len_chars()
        fitting = rejected.filter(sizes.cast(pl.Int64).cum_sum() <= self._room)
        self._room -= int(sizes.sum())
        if fitting.is_empty():
            return
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a" if self.lines else "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([] if self.lines else [rejected.columns])
            csv.writer(file).writerows(fitting.iter_rows())
        self.lines += fitting.height
