"""In a backlog, works on consecutive batches at once: each step has a thread."""

from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any

from appenders.engine.paging import Batches
from stats import sql
from stats.streaming.read_ahead import read_ahead

#: Below this, a batch is too quick to be worth handing to a thread.
THREADED_ROWS = 2_000
Step = Callable[[Any], Any]
Results = Generator[Any, None, None]


def through(batches: Batches, *steps: Step) -> Results:
    """Each batch after the steps, in order."""
    for batch in batches:
        is_backlog = len(batch.rows) >= THREADED_ROWS and sql.threads_see_the_same_rows()
        results = read_ahead(_followed(batch, batches)) if is_backlog else _followed(batch, ())
        del batch  # or it would stay in memory to the end
        for step in steps:
            results = read_ahead(_applied(step, results)) if is_backlog else _applied(step, results)
        yield from results


def _followed(first: Any, rest: Iterable[Any]) -> Results:
    yield first
    del first
    yield from rest


def _applied(step: Step, items: Results) -> Results:
    with closing(items):
        yield from map(step, items)
