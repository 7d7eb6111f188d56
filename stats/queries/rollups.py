"""Reads a range of days from the rollups."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from functools import cache
from itertools import compress
from typing import NamedTuple

import polars as pl
from django.db.models import Q

from stats.declarations import Scope
from stats.models import Rollup
from stats.storage.rollups import read_piece, unpack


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
        self._read_piece = cache(read_piece)

    def figures(self, pieces: _Pieces, names: list[str], without: Collection[str]) -> pl.DataFrame:
        fetched = self._fetched[pieces]
        if missing := set(names) - fetched.keys():
            companions = {name for scope, name in self._companions if scope == pieces.scope}
            fetched |= pieces.fetch(missing | companions if missing <= companions else missing)
        packed = (piece for name in names for piece in fetched[name])
        return unpack(pieces.scope, packed, without, self._read_piece)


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
