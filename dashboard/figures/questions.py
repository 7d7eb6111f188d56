"""A question as the `query` command and the API take it."""

from dataclasses import replace
from datetime import date
from typing import Any

from dashboard.figures.caveats import Caveats, behind, between, caveats
from dashboard.figures.declared import DeclaredStatistics
from stats import Answer, query


def ask(
    metrics: list[str], by: list[str], first: date | None, last: date | None, **others: Any
) -> tuple[Answer, Caveats]:
    """Each of `metrics` and `by` may hold several names, with commas between them."""
    answer = query(",".join(metrics), ",".join(by), first=first, last=last, **others)
    declared = DeclaredStatistics()
    # A name in both tables is read from the site's.
    read = [(declared.scopes(name)[0], name) for name in answer.statistics]
    feeding = declared.feeding(read)
    lacking = caveats(feeding, between(first, last), answer.unknown_days)
    return answer, replace(lacking, behind=behind(feeding))
