"""A question as the `query` command and the API take it."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from stats.queries.answer import Answer

from dashboard.figures.caveats import Caveats, between, caveats
from dashboard.figures.declared import DeclaredStatistics
from dashboard.figures.selection import checked_period
from stats import query
from stats.declarations import Scope
from stats.queries.periods import EARLIEST, LATEST, Period


def ask(
    metrics: Sequence[str],
    by: Sequence[str],
    first: date | None,
    last: date | None,
    **others: Any,
) -> tuple[Answer, Caveats]:
    """Each of `metrics` and `by` may hold several names, with commas between them."""
    checked_period(first, last, Period(EARLIEST, LATEST))
    answer = query(_names(metrics), by=_names(by), first=first, last=last, **others)
    feeding = DeclaredStatistics().feeding((Scope.SITE, name) for name in answer.statistics)
    return answer, caveats(feeding, between(first, last), answer.unknown_days)


def _names(lists: Sequence[str]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",") if name.strip()]
