"""Packed copies of the daily tables, by day and by month, that rank without GROUP BY.

A statistic's month is a few Arrow pieces whose rows add up to its figures. A batch writes one
more piece, and folds into it those that are not much larger. So a month stays a handful of
pieces, and a small batch never rewrites a large month.
"""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from functools import cache
from itertools import compress
from typing import NamedTuple

import polars as pl
from django.db.models import Q

from stats import sql
from stats.declarations import Scope
from stats.figures import KEYS, MONTH, by_month, minus, schema, summed
from stats.models import Rollup

_ALWAYS_FOLDED_ROWS = 2_000
_PIECE_ROWS = 100_000
_PIECE_BYTES = 2**22


class _Pieces(NamedTuple):
    """Which pieces hold a range of days."""

    scope: Scope
    months: tuple[date, date]
    #: The months that are read by day. None: all of them.
    by_day: tuple[date, ...] | None

    def fetch(self, statistics: Iterable[str]) -> dict[str, list[bytes]]:
        grain = Q(by_day=True)
        if self.by_day is not None:
            is_partial = Q(month__in=self.by_day)
            grain = Q(is_partial, by_day=True) | Q(~is_partial, by_day=False)
        found: dict[str, list[bytes]] = {name: [] for name in statistics}
        pieces = Rollup.objects.filter(
            grain, scope=self.scope, statistic_name__in=list(found), month__range=self.months
        )
        for name, packed in pieces.values_list("statistic_name", "packed"):
            found[name].append(bytes(packed))
        return found


class _Reader:
    """Fetches and unpacks nothing twice. With one of the `companions`, it fetches them all."""

    def __init__(self, companions: Collection[tuple[Scope, str]] = ()) -> None:
        self._companions = companions
        self._fetched: dict[_Pieces, dict[str, list[bytes]]] = defaultdict(dict)
        self._read_piece = cache(_read_piece)

    def figures(self, pieces: _Pieces, names: list[str], without: Collection[str]) -> pl.DataFrame:
        fetched = self._fetched[pieces]
        if missing := set(names) - fetched.keys():
            companions = {name for scope, name in self._companions if scope == pieces.scope}
            fetched |= pieces.fetch(missing | companions if missing <= companions else missing)
        packed = (piece for name in names for piece in fetched[name])
        return _unpack(pieces.scope, packed, without, self._read_piece)


_shared_reader: ContextVar[_Reader | None] = ContextVar("rollup_reader", default=None)


@contextmanager
def read_together(statistics: Collection[tuple[Scope, str]]) -> Iterator[None]:
    """For a page that will read each of these over the same ranges. Write nothing inside."""
    token = _shared_reader.set(_Reader(statistics))
    try:
        yield
    finally:
        _shared_reader.reset(token)


def read(
    scope: Scope,
    statistics: Iterable[str],
    first: date | None = None,
    last: date | None = None,
    *,
    by_day: bool = False,
    without: Collection[str] = (),
) -> pl.DataFrame:
    """The figures from `first` to `last`, in one query. A key may repeat: group and sum.

    Unpacking is most of the cost, so name the columns to do `without`.
    """
    first, last = first or date.min, last or date.max
    months = first.replace(day=1), last.replace(day=1)
    is_cut = first.day > 1, last.day < monthrange(last.year, last.month)[1]
    pieces = _Pieces(Scope(scope), months, None if by_day else tuple(compress(months, is_cut)))
    reader = _shared_reader.get() or _Reader()
    figures = reader.figures(pieces, sorted(set(statistics)), without)
    figures = figures.filter(pl.col("statistic_date").is_between(first, last))
    return figures if by_day else figures.drop("statistic_date")


def add(scope: Scope, figures: pl.DataFrame) -> None:
    """Adds figures that have one row a key."""
    if not figures.is_empty():
        _add(scope, figures, by_day=True)
        _add(scope, summed(figures.with_columns(MONTH), KEYS[scope]), by_day=False)


def months(scope: Scope, statistic: str) -> set[date]:
    return set(
        Rollup.objects.filter(scope=scope, statistic_name=statistic).values_list("month", flat=True)
    )


def days_of(scope: Scope, statistic: str, month: date) -> pl.DataFrame | None:
    """The month's figures by day, or None if its pieces by month do not agree with them."""
    pieces = Rollup.objects.filter(scope=scope, statistic_name=statistic, month=month)
    days, whole = (
        _unpack(scope, pieces.filter(by_day=by_day).values_list("packed", flat=True))
        for by_day in (True, False)
    )
    return days if minus(days.with_columns(MONTH), whole, KEYS[scope]).is_empty() else None


def replace(scope: Scope, statistic: str, month: date, figures: pl.DataFrame) -> None:
    Rollup.objects.filter(scope=scope, statistic_name=statistic, month=month).delete()
    add(scope, figures)


def _add(scope: Scope, figures: pl.DataFrame, *, by_day: bool) -> None:
    if folded := _pieces_to_fold(scope, figures, by_day):
        pieces = Rollup.objects.filter(pk__in=folded)
        stored = _unpack(scope, pieces.values_list("packed", flat=True))
        figures = summed(pl.concat([figures, stored]), KEYS[scope])
        pieces.delete()
    # Arrow has no 128-bit integer, but it has a decimal as wide.
    portable = figures.cast({"record_value": pl.Decimal(38, 0)})
    sql.insert_blobs(
        [
            Rollup(
                scope=scope,
                statistic_name=name,
                month=month,
                by_day=by_day,
                row_count=row_count,
                packed=packed,
            )
            for (name, month), rows in by_month(portable).items()
            for row_count, packed in _pack(rows)
        ]
    )


def _pieces_to_fold(scope: Scope, figures: pl.DataFrame, by_day: bool) -> list[int]:
    counts = figures.group_by("statistic_name", MONTH).len()
    sizes = defaultdict(int, {(name, month): size for name, month, size in counts.iter_rows()})
    stored = Rollup.objects.filter(
        scope=scope,
        statistic_name__in=set(counts["statistic_name"]),
        by_day__in=[by_day],
        month__in=set(counts["statistic_date"]),
        row_count__lt=_PIECE_ROWS,
    )
    folded = []
    smallest_first = stored.order_by("row_count")
    for pk, name, month, size in smallest_first.values_list(
        "pk", "statistic_name", "month", "row_count"
    ):
        if sizes[name, month] and size <= max(2 * sizes[name, month], _ALWAYS_FOLDED_ROWS):
            sizes[name, month] += size
            folded.append(pk)
    return folded


def _pack(rows: pl.DataFrame) -> Iterator[tuple[int, bytes]]:
    packed = rows.write_ipc_stream(None, compression="zstd").getvalue()
    if len(packed) <= _PIECE_BYTES:
        yield rows.height, packed
    else:
        for half in rows.iter_slices(rows.height // 2 + 1):
            yield from _pack(half)


def _read_piece(piece: bytes, *columns: str) -> pl.DataFrame:
    return pl.read_ipc_stream(piece, columns=list(columns))


def _unpack(
    scope: Scope,
    pieces: Iterable[bytes | memoryview],
    without: Collection[str] = (),
    read_piece: Callable[..., pl.DataFrame] = _read_piece,
) -> pl.DataFrame:
    types = pl.Schema({name: dtype for name, dtype in schema(scope).items() if name not in without})
    if frames := [read_piece(bytes(piece), *types) for piece in pieces]:
        return pl.concat(frames).cast(types)
    return pl.DataFrame(schema=types)
