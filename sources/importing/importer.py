"""What each kind of file provides to the run of an import."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

import polars as pl
from django.conf import settings

from sources.importing.files import Source
from sources.importing.options import Options
from sources.importing.problems import CannotImport
from sources.importing.records import Matcher, header_key
from sources.importing.spool import Spool
from sources.importing.summary import Summary
from sources.importing.table import Cell, Table
from sources.models import Import


@dataclass
class Batch:
    """Rows that go in together. Dated rows have a `time`; rejects have line, reason and text."""

    rows: pl.DataFrame
    rejected: pl.DataFrame = field(default_factory=pl.DataFrame)
    passed_over: int = 0

    @classmethod
    def sorted_out(cls, frame: pl.DataFrame) -> "Batch":
        is_good = frame["reason"].is_null()
        rejected = frame.filter(~is_good).select("line", "reason", "text")
        return cls(frame.filter(is_good), rejected)


def business_day() -> pl.Expr:
    return pl.col("time").dt.convert_time_zone(settings.TIME_ZONE).dt.date()


class Importer(ABC):
    """Making one reads as much of the file as it takes to know that it can go in."""

    history_kinds: tuple[str, ...] = ()

    def __init__(self, kind: str, source: Source, options: Options, stack: ExitStack) -> None:
        self.kind, self.source, self.options, self._stack = kind, source, options, stack
        self.notes: list[str] = []
        # The choices that give the file its meaning.
        self.reading: dict[str, Any] = {}
        self.prepare()

    @abstractmethod
    def prepare(self) -> None: ...

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """Runs in another thread than `add`, and so keeps away from the database."""

    @abstractmethod
    def add(self, rows: pl.DataFrame, summary: Summary, record: Import | None) -> None:
        """Counts the new rows in the summary, and stores them unless there is no record."""

    def in_period(self, batch: Batch) -> Batch:
        """Passes over the rows before --since and after --until."""
        rows = batch.rows
        if since := self.options.day("since"):
            rows = rows.filter(business_day() >= since)
        if until := self.options.day("until"):
            rows = rows.filter(business_day() <= until)
        return Batch(rows, batch.rejected, batch.passed_over + batch.rows.height - rows.height)

    def new_spool(self) -> Spool:
        return self._stack.enter_context(closing(Spool()))

    def mapped(self, columns: dict[str, Cell]) -> dict[str, str]:
        """The pairs of --map, each with a column that this kind has."""
        known = {header_key(column): column for column in columns}
        pairs = self.options.pairs("map")
        if unknown := [column for column in pairs if header_key(column) not in known]:
            raise CannotImport(
                f"--map names {unknown[0]!r}, but {self.kind} has only: {', '.join(columns)}."
            )
        return {known[header_key(column)]: header for column, header in pairs.items()}

    def open_table(self, match: Matcher, columns: dict[str, Cell]) -> Table:
        table = Table(self.source, self.options, match)
        for column, header in self.mapped(columns).items():
            if column not in table.columns:
                raise table.lacks(f"{header!r}, which --map names")
        return table

    def load(self, table: Table, columns: dict[str, Cell]) -> None:
        table.load(columns, self.new_spool())
        mapped = {column: header_key(header) for column, header in self.mapped(columns).items()}
        self.reading.update(
            date_order=table.date_order, decimal=table.decimal, map=mapped or "none"
        )
        if any(columns[column] is Cell.TIME for column in table.columns):
            self.reading["time_zone"] = self.options.zone
            self.notes.append(f"Times with no offset are read in {self.options.zone}.")
        if table.date_order:
            first = {"dmy": "day", "mdy": "month"}[table.date_order]
            self.notes.append(f"Dates are read with the {first} first.")
        if table.decimal == "comma":
            self.notes.append("Numbers are read with a decimal comma.")
