"""A table of record types or items: its rows on a page, its search and its export."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import polars as pl
from django.core.paginator import Page, Paginator

from dashboard import formats
from dashboard.item_names import named
from dashboard.labels import type_label
from dashboard.metrics import Unit
from dashboard.question import Question
from stats.queries.coverage import Key
from stats.queries.periods import Period
from stats.queries.rankings import ITEM_KEY

if TYPE_CHECKING:
    from django.utils.functional import _StrOrPromise as Text

PREVIEW_ROWS = 8
PAGE_ROWS = 50


@dataclass(frozen=True)
class Column:
    name: str
    label: "Text"
    unit: Unit = "count"
    missing: "Text" = formats.MISSING

    def written(self, value: Any, currency: str) -> str:
        return str(self.missing) if value is None else formats.figure(value, self.unit, currency)


@dataclass(frozen=True)
class Table:
    key: str
    title: "Text"
    heading: "Text"
    #: The first one draws the bars, and is the one that is compared.
    columns: Sequence[Column]
    #: The rows in order, with `record_type`, or `item_type` and `item_id`, or all three.
    load: Callable[[Period], pl.DataFrame]
    sources: Sequence[Key]
    #: The page and parameters that a row of a record type leads to.
    drill: Callable[[str], tuple[str, dict[str, object]]] | None = None
    label: Callable[[str], str] | None = None
    #: A costly table is compared only when it is shown alone.
    is_costly: bool = False
    has_bars: bool = True
    mixes_items: bool = False
    hides_when_empty: bool = False

    def type_label(self, record_type: str) -> str:
        return (self.label or (lambda code: type_label(self.sources[0][1], code)))(record_type)


@dataclass(frozen=True)
class Row:
    label: str
    note: str
    url: str
    bar: str
    cells: list[tuple[str, str]]
    change: formats.Change | None


@dataclass(frozen=True)
class Sheet:
    """The part of a table that a page shows."""

    table: Table
    columns: list[Column]
    rows: list[Row]
    page: Page
    is_compared: bool

    @property
    def total(self) -> str:
        return formats.figure(self.page.paginator.count, "count")


def sheet(table: Table, question: Question, *, alone: bool) -> Sheet:
    frame = _found(table, question, question.asked["q"] if alone else "")
    paginator = Paginator(range(frame.height), PAGE_ROWS if alone else PREVIEW_ROWS)
    page = paginator.get_page(question.asked["page"] if alone else 1)
    shown = frame.slice(max(page.start_index() - 1, 0), len(page))
    compared = question.selection.compared if alone or not table.is_costly else None
    shown = _with_names(_with_earlier(table, shown, compared))
    columns = _columns(table, frame)
    largest = frame[columns[0].name].max() if table.has_bars else None
    rows = [_row(table, columns, question, row, largest) for row in shown.iter_rows(named=True)]
    return Sheet(table, columns, rows, page, any(row.change for row in rows))


def exported(table: Table, question: Question) -> Iterator[Sequence[object]]:
    """Every row that the search finds, with keys and numbers as the statistic tables have them."""
    frame = _found(table, question, question.asked["q"])
    frame = _with_names(_with_earlier(table, frame, question.selection.compared))
    keys = [name for name in ("name", "code", *ITEM_KEY, "record_type") if name in frame.columns]
    headings = {name: name for name in keys} | {c.name: c.label for c in _columns(table, frame)}
    if compared := question.selection.compared:
        first = _columns(table, frame)[0]
        headings["earlier"] = f"{first.label} ({compared.first}/{compared.last})"
    yield [str(heading) for heading in headings.values()]
    yield from frame.select(*headings).iter_rows()


def _columns(table: Table, frame: pl.DataFrame) -> list[Column]:
    return [column for column in table.columns if column.name in frame.columns]


def _found(table: Table, question: Question, search: str) -> pl.DataFrame:
    frame = table.load(question.selection.period)
    if not search:
        return frame
    if "item_id" in frame.columns:
        frame = named(frame)
        words = [pl.col("name", "code", "item_type", "item_id")]
    else:
        labels = pl.Series(map(table.type_label, frame["record_type"]), dtype=pl.String)
        words = [pl.col("record_type"), pl.lit(labels)]
    text = pl.concat_str(words, separator="\n", ignore_nulls=True)
    return frame.filter(_plain(text).str.contains(_plain(pl.lit(search)), literal=True))


def _plain(text: pl.Expr) -> pl.Expr:
    """Without case or accents, so that `ca phe` finds `Cà phê`."""
    decomposed = text.str.to_lowercase().str.normalize("NFKD")
    return decomposed.str.replace_all(r"\p{Mn}", "").str.replace_all("đ", "d", literal=True)


def _with_names(frame: pl.DataFrame) -> pl.DataFrame:
    return named(frame) if "item_id" in frame.columns and "name" not in frame.columns else frame


def _with_earlier(table: Table, frame: pl.DataFrame, compared: Period | None) -> pl.DataFrame:
    if compared is None:
        return frame
    earlier = table.load(compared)
    keys = [name for name in (*ITEM_KEY, "record_type") if name in frame.columns]
    value = _columns(table, frame)[0].name
    if not {*keys, value} <= set(earlier.columns):  # amounts in one period only
        return frame.with_columns(earlier=None)
    earlier = earlier.group_by(keys).agg(earlier=pl.col(value).sum())
    joined = frame.join(earlier, on=keys, how="left", maintain_order="left")
    return joined.with_columns(pl.col("earlier").fill_null(strategy="zero"))


def _row(
    table: Table, columns: list[Column], question: Question, row: dict[str, Any], largest: Any
) -> Row:
    record_type = row.get("record_type", "")
    if "item_id" in row:
        label, note = row["name"], record_type or (row["item_type"] if table.mixes_items else "")
        url = question.link("item", item_type=row["item_type"], item_id=row["item_id"])
    else:
        assert table.drill
        page, parameters = table.drill(record_type)
        label, note, url = table.type_label(record_type), "", question.link(page, **parameters)
    cells = [(column.name, column.written(row[column.name], record_type)) for column in columns]
    value = row[columns[0].name]
    bar = max(0, value / largest) if value and largest and largest > 0 else 0
    return Row(label, note, url, f"{bar:.1%}", cells, formats.change(value, row.get("earlier")))
