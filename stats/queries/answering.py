"""The one function that answers a question."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from stats.declarations import VISIT
from stats.queries.counters import Counters
from stats.queries.facts import axes
from stats.queries.facts.listing import Listing, with_listing
from stats.queries.figures import Column, columns_of
from stats.queries.periods import Period
from stats.queries.questions import MODELS, Question, order_of, period_of
from stats.queries.questions import BadQuestion as BadQuestion
from stats.queries.totals import Totals, counted_sums
from stats.queries.vocabulary import COUNTERS, MOST_ROWS, Level

_GROUPS_AT_A_TIME = 50_000
#: A group's number, its value of each dimension, and the size that it is sorted by.
Candidate = tuple[Any, ...]


@dataclass(frozen=True)
class Answer:
    rows: list[dict[str, Any]]
    #: How many rows there are, without the limit and the offset.
    count: int
    columns: list[str]
    #: The days on which people did something, but whose visits are not known.
    unknown_days: list[date]
    #: Those whose figures went into it.
    statistics: set[str]


def query(
    metrics: str | Iterable[str],
    by: str | Iterable[str] = (),
    where: str | Iterable[str] = (),
    first: date | str | None = None,
    last: date | str | None = None,
    *,
    order: str | None = None,
    limit: int | None = None,
    offset: int = 0,
    model: str = "last",
    periods: Sequence[Period] | None = None,
    counters: Counters | None = None,
) -> Answer:
    """See docs/asking.md.

    The last two are for pages. With `periods`, the dimension `period` is a day's place among them.
    """
    question = Question(metrics, by, where, period_of(first, last), periods)
    if model not in MODELS:
        raise BadQuestion(f"There is no model “{model}”. There are: {', '.join(MODELS)}.")
    if offset < 0 or (limit is not None and limit < 0):
        raise BadQuestion("The limit and the offset cannot be negative.")
    ordering = order_of(order, question) if order else None
    counted = (counters or Counters(question.period)).daily_sums(counted_sums(question))
    statistics = {COUNTERS[name].statistic for name in counted}

    def answer(listing: Listing | None) -> Answer:
        totals = Totals(question, counted, listing)
        table = _Table(question, totals)
        rows = table.rows(ordering, offset, len(table.groups) if limit is None else offset + limit)
        used = statistics | ({VISIT} if listing else set())
        return Answer(
            rows, len(table.groups), [*question.by, *table.columns], totals.unknown_days, used
        )

    return answer(None) if question.from_counters == {*question.metrics} else with_listing(answer)


def unknown_days(first: date | None = None, last: date | None = None) -> list[date]:
    return with_listing(lambda listing: listing.unknown_days(period_of(first, last)))


def property_names() -> list[str]:
    return with_listing(lambda listing: axes.property_names(listing.dictionaries["properties"]))


class _Table:
    """The groups that have a figure. Only those that can be in the answer are spelled out."""

    def __init__(self, question: Question, totals: Totals) -> None:
        self._question, self._totals = question, totals
        self.columns = columns_of(question, totals)
        has_figure = [column.has_figure() for column in self.columns.values()]
        self.groups = np.flatnonzero(reduce(or_, has_figure, np.zeros(totals.groups.size, bool)))
        self._visitors = self.columns.get("visitors")
        if self._visitors:
            self._sightings = self._visitors.top.copy()
            self._is_counted = self._sightings <= 1

    def rows(self, ordering: tuple[str, bool] | None, start: int, end: int) -> list[dict[str, Any]]:
        if (end := min(end, len(self.groups))) > MOST_ROWS:
            raise BadQuestion(
                f"The answer has {len(self.groups):,} rows, and at most the first {MOST_ROWS:,} "
                "are given. Set a limit, add a filter, or choose fewer days or dimensions."
            )
        if start >= end:
            return []
        chosen = self._first(ordering, end)[start:]
        groups = np.array([candidate[0] for candidate in chosen])
        self._count_visitors(groups)
        figures = zip(*(column.figures(groups) for column in self.columns.values()), strict=True)
        keys = [*self._question.by, *self.columns]
        return [
            dict(zip(keys, (*c[1:-1], *some), strict=True))
            for c, some in zip(chosen, figures, strict=True)
        ]

    def _first(self, ordering: tuple[str, bool] | None, count: int) -> list[Candidate]:
        """By default time comes first, and then the first metric, largest first."""
        question, by = self._question, self._question.by
        name, is_descending = ordering or (next(iter(self.columns)), True)
        leading = [name] if name in by else []
        if not ordering:
            leading = [n for n in by if question.dimensions[n].level in (Level.DAY, Level.HOUR)]
        column = None if name in by else self._column(name)
        groups = self.groups
        if column and not leading:
            groups = self._contenders(column, count, is_descending)
        elif column and column is self._visitors:
            self._count_visitors(groups)
        places = [*(1 + by.index(n) for n in leading), -1, *range(1, 1 + len(by))]
        is_reversed = name in by and is_descending

        def key(candidate: Candidate) -> list[Any]:
            # Missing values come last, whichever way the others are sorted.
            return [((candidate[at] is None) != is_reversed, candidate[at]) for at in places]

        first: Callable[..., list[Candidate]] = heapq.nlargest if is_reversed else heapq.nsmallest
        return first(count, self._candidates(groups, column, is_descending), key=key)

    def _column(self, name: str) -> Column | None:
        """Money without its currency is that of the first."""
        found = (each for key, each in self.columns.items() if name in (key, key.partition(":")[0]))
        return next(found, None)

    def _candidates(
        self, groups: np.ndarray, column: Column | None, is_descending: bool
    ) -> Iterator[Candidate]:
        for at in range(0, len(groups), _GROUPS_AT_A_TIME):
            some = groups[at : at + _GROUPS_AT_A_TIME]
            sizes = _ranks(column, some, is_descending) if column else np.zeros(len(some))
            yield from zip(
                some.tolist(), *self._totals.groups.values_of(some), sizes.tolist(), strict=True
            )

    def _contenders(self, column: Column, count: int, is_descending: bool) -> np.ndarray:
        """The groups whose figure is among the first `count`, with those that tie."""
        groups = self.groups
        if column is self._visitors:
            if is_descending and count < len(groups):
                # A group has no more visitors than sightings, so most need not be counted.
                sightings = self._sightings[groups]
                likely = groups[2 * sightings >= np.partition(sightings, -count)[-count]]
                self._count_visitors(likely)
                groups = groups[sightings >= np.partition(column.top[likely], -count)[-count]]
            self._count_visitors(groups)
        ranks = _ranks(column, groups, is_descending)
        contenders: np.ndarray = groups[ranks <= np.partition(ranks, count - 1)[count - 1]]
        return contenders

    def _count_visitors(self, groups: np.ndarray) -> None:
        if self._visitors and len(wanted := np.sort(groups[~self._is_counted[groups]])):
            self._visitors.top[wanted] = self._totals.visitors.count(wanted, self._sightings)
            self._is_counted[wanted] = True


def _ranks(column: Column, groups: np.ndarray, is_descending: bool) -> np.ndarray:
    """The smallest comes first, and None last."""
    sizes = column.sizes(groups)
    return np.where(np.isnan(sizes), np.inf, -sizes if is_descending else sizes)
