"""Reads history in batches: after a token, or by key."""

import gc
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import polars as pl
from django.db import connections

from appenders import conf
from appenders.base import BaseAppender
from appenders.errors import Refusal
from appenders.rows import Rows
from stats import sql

# Below this, a batch is too quick to be worth handing to a thread.
_THREADED_ROWS = 2_000
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


@dataclass(frozen=True)
class Batch:
    rows: Rows
    #: The page token after these rows. Late and retried rows leave the token alone.
    token: Any = None


def pages(appender: BaseAppender, token: Any) -> Generator[Batch, None, None]:
    """Every page after the token, until the appender has caught up."""
    while rows := Rows.of(appender.get_value_list(token)):
        previous, token = token, appender.extract_new_last_page_token(rows.values, token)
        if token is None or token == previous:
            raise Refusal(
                f"The page token of {appender.name} does not move on from {previous!r}. "
                "get_value_list must return only rows after the token, in token order."
            )
        if appender.has_marks and not rows.keys.dtype.is_integer():
            raise Refusal(f"Each value that {appender.name} reads needs the row's `pk` or `id`.")
        yield Batch(rows, token)
        if len(rows) < conf.batch_size() and not appender.reads_its_own_way:
            return


def rows_with_keys(appender: BaseAppender, keys: pl.Series) -> Iterator[Rows]:
    """Those of the rows that exist, and that the appender's own way of reading gives."""
    if not appender.reads_its_own_way:
        wanted = appender.history.filter(sql.IsOneOf("pk", keys))
        yield Rows.of(appender.read(wanted.order_by("pk")))
    elif appender.has_marks:
        left = keys.sort()
        while len(left) and (page := next(pages(appender, left[0] - 1), None)):
            yield page.rows.only(left)
            left = left.filter(left > page.token)
    else:
        for page in pages(appender, appender.default_page_token()):
            yield page.rows.only(keys)


def overlapped(
    batches: Generator[Batch, None, None], *steps: Callable[[Any], Any]
) -> Generator[Any, None, None]:
    """Each batch after the steps. In a backlog, reading, each step and the caller run at once."""
    for batch in batches:
        is_backlog = len(batch.rows) >= _THREADED_ROWS and _threads_see_the_same_rows()
        results = _ahead(_followed(batch, batches)) if is_backlog else _followed(batch, ())
        del batch  # or it would stay in memory to the end
        for step in steps:
            results = _ahead(_applied(step, results)) if is_backlog else _applied(step, results)
        with _rare_collections() if is_backlog else nullcontext():
            yield from results


def _followed(first: Any, rest: Iterable[Any]) -> Generator[Any, None, None]:
    yield first
    del first
    yield from rest


def _applied(
    step: Callable[[Any], Any], items: Generator[Any, None, None]
) -> Generator[Any, None, None]:
    with closing(items):
        yield from map(step, items)


def _ahead(items: Generator[Any, None, None]) -> Generator[Any, None, None]:
    """The same items, each made in another thread while the one before it is used."""
    with ThreadPoolExecutor(1, "daytally-ahead") as thread:
        try:
            coming = deque([thread.submit(next, items, None)])
            while coming[0].result() is not None:
                coming.append(thread.submit(next, items, None))
                yield coming.popleft().result()  # under no name, so the user can let go of it
        finally:
            thread.submit(items.close)
            thread.submit(connections.close_all)


@contextmanager
def _rare_collections() -> Iterator[None]:
    """A batch is many short-lived objects, which the collector would scan again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        if usual[0] != _OBJECTS_BETWEEN_COLLECTIONS:  # else another thread will put it back
            gc.set_threshold(*usual)


def _threads_see_the_same_rows() -> bool:
    return not any(
        connection.in_atomic_block or getattr(connection, "is_in_memory_db", bool)()
        for connection in connections.all(initialized_only=True)
    )
