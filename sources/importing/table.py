"""A CSV or JSON Lines file as typed frames. The whole file is read before any value is."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

import polars as pl

from sources.importing import numbers, times
from sources.importing.files import BLOCK, Source
from sources.importing.options import Options
from sources.importing.problems import CannotImport
from sources.importing.records import JsonRecords, Matcher, Record, open_records
from sources.importing.spool import Spool

ROWS_PER_FRAME = 20_000
NO_TEXT = ["", "NULL", r"\N"]
NO_VALUE = [*NO_TEXT, "null", "None", "NaN", "nan", "NaT", "NA", "N/A", "n/a", "-"]
NO_TIME = [*NO_VALUE, "0000-00-00", "0000-00-00 00:00:00"]
TOTALS_ROW = r'(?i)^[\s",;|]*(?:grand )?totals?:?["]?[,;|\t][-0-9\s",;.|]*$'


class Cell(Enum):
    TEXT = auto()
    NAME = auto()
    CODE = auto()  # a keyword, such as a status
    KEY = auto()  # text that a spreadsheet may have taken for a number
    INTEGER = auto()
    MEASURE = auto()  # an integer that may be rounded
    NUMBER = auto()
    TIME = auto()


TEXTS = (Cell.TEXT, Cell.NAME, Cell.CODE, Cell.KEY)
EXPECTED = {
    Cell.KEY: "usable: a spreadsheet has cut its digits",
    Cell.INTEGER: "a whole number",
    Cell.MEASURE: "a number",
    Cell.NUMBER: "a number",
    Cell.TIME: "a date",
}


@dataclass
class Convention:
    """A way of writing that only the whole file can settle, such as the order of day and month."""

    vote: Callable[[pl.Series], tuple[dict[str, pl.Series], pl.Series]]
    question: str
    tally: Counter[str] = field(default_factory=Counter)
    doubt: str = ""

    def watch(self, cells: pl.Series, lines: pl.Series) -> None:
        only, ambiguous = self.vote(cells)
        self.tally.update({way: int(fits.sum()) for way, fits in only.items()})
        if not self.doubt and ambiguous.any():
            first = ambiguous.arg_true()[0]
            self.doubt = f"Line {lines[first]} has {cells[first]!r}"

    def settle(self) -> str:
        """The way that the file is written. A few strays are rejected and do not decide."""
        (way, most), (_, others) = [*self.tally.most_common(), ("", 0), ("", 0)][:2]
        if self.doubt and most <= others * 10:
            raise CannotImport(f"{self.doubt}, and the file does not show {self.question}.")
        return way if most else ""


class Table:
    """Its frames have `line`, `text`, `reason` (null for a good row) and the file's columns."""

    def __init__(self, source: Source, options: Options, match: Matcher) -> None:
        self._source, self._options = source, options
        self._records = open_records(source.lines, match)
        self.headers, self.columns = self._records.headers, self._records.columns
        self.rows = 0
        self.date_order, self.decimal = options.date_order, options.decimal

    def lacks(self, what: str, cure: str = "") -> CannotImport:
        shown = ", ".join(header[:40] for header in self.headers[:30])
        return CannotImport(f"The file has no column {what}. Its columns are: {shown}. {cure}")

    def require(self, *choices: str) -> None:
        if not self.columns.keys() & choices:
            cure = f"Name the one to use with --map {choices[0]}=HEADER."
            raise self.lacks(" or ".join(choices), cure)

    def load(self, types: dict[str, Cell], spool: Spool) -> None:
        self._types, self._spool = types, spool
        order = Convention(
            times.votes,
            "whether day or month comes first. Add --date-order dmy or --date-order mdy",
        )
        mark = Convention(
            numbers.votes,
            "whether that mark starts decimals or thousands. Say which mark starts decimals, "
            "with --decimal point or --decimal comma",
        )
        for frame in self._text_frames():
            for column in self.columns:
                if types[column] not in TEXTS:
                    convention = order if types[column] is Cell.TIME else mark
                    convention.watch(frame[column], frame["line"])
            self.rows += frame.height
            spool.add(frame)
        if isinstance(self._records, JsonRecords) and not mark.tally["comma"]:
            mark.doubt = ""
        self.date_order = self.date_order or order.settle()
        self.decimal = self.decimal or mark.settle()

    def _text_frames(self) -> Iterator[pl.DataFrame]:
        held: list[Record] = []
        size = 0
        for record in self._records:
            held.append(record)
            size += len(record[1])
            if len(held) == ROWS_PER_FRAME or size > 2 * BLOCK:
                yield self._text_frame(held)
                held, size = [], 0
        if held:
            yield self._text_frame(held)

    def _text_frame(self, records: list[Record]) -> pl.DataFrame:
        lines, texts, rows = zip(*records, strict=True)
        blank = [None] * len(self.columns)
        cells = zip(*(blank if isinstance(row, str) else row for row in rows), strict=False)
        reasons = [row if isinstance(row, str) else None for row in rows]
        named = {"text": texts, "reason": reasons, **dict(zip(self.columns, cells, strict=False))}
        frame = pl.DataFrame(named, schema=dict.fromkeys(named, pl.String))
        frame = frame.with_columns(
            *map(self._trimmed, self.columns),
            line=pl.Series(lines, dtype=pl.Int64),
            reason=because(pl.col("text").str.contains(TOTALS_ROW), "it is a row of totals"),
        )
        is_blank = pl.all_horizontal(pl.col(*self.columns).is_null())
        return frame.with_columns(reason=because(is_blank, "it has no value in a known column"))

    def _trimmed(self, column: str) -> pl.Expr:
        empty = {**dict.fromkeys(TEXTS, NO_TEXT), Cell.TIME: NO_TIME}
        cell = pl.col(column).str.strip_chars()
        return pl.when(~cell.is_in(empty.get(self._types[column], NO_VALUE))).then(cell)

    def frames(self, step: str = "Importing") -> Iterator[pl.DataFrame]:
        done = 0
        for frame in self._spool.frames():
            for column, header in self.columns.items():
                if (cell := self._types[column]) is not Cell.TEXT:
                    values = self._read(frame[column], cell)
                    complaint = pl.lit(f"{header} '") + pl.col(column).str.head(60)
                    frame = frame.with_columns(
                        values.alias(column),
                        reason=because(
                            pl.col(column).is_not_null() & values.is_null(),
                            complaint + pl.lit(f"' is not {EXPECTED.get(cell)}"),
                        ),
                    )
            done += frame.height
            self._source.progress(step, done / self.rows)
            yield frame

    def completed(self, frame: pl.DataFrame) -> pl.DataFrame:
        """With an empty column for each one that the file lacks."""
        return frame.with_columns(
            self._read(pl.Series([None], dtype=pl.String), cell).clear(frame.height).alias(column)
            for column, cell in self._types.items()
            if column not in frame.columns
        )

    def _read(self, cells: pl.Series, cell: Cell) -> pl.Series:
        mark = self.decimal or "point"
        if cell is Cell.TEXT:
            return cells
        if cell is Cell.NAME:
            return cells.str.normalize("NFC").str.replace_all(r"\s", " ")
        if cell is Cell.CODE:
            return cells.str.normalize("NFKC").str.replace(r"(?:([0-9])[.,]0|(\w)\.)$", "${1}${2}")
        if cell is Cell.TIME:
            return times.read(cells, self.date_order, self._options.zone)
        if cell is Cell.NUMBER:
            return numbers.read(cells, mark)
        if cell is Cell.KEY:
            is_cut = cells.str.contains(r"^[0-9][.,][0-9]+E\+[0-9]+$").fill_null(False)
            return cells.str.replace(r"^([0-9]+)[.,]0$", "${1}").set(is_cut, None)
        return numbers.read_integers(cells, mark, rounded=cell is Cell.MEASURE)


def because(condition: pl.Expr, reason: str | pl.Expr) -> pl.Expr:
    """The `reason` column, with this reason for the rows that meet the condition and had none."""
    text = pl.lit(reason) if isinstance(reason, str) else reason
    return pl.coalesce("reason", pl.when(condition).then(text))
