"""Tells a writer which of its rows will become dead letters, before they are counted."""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import polars as pl
from django.db.models import Model

from appenders import builtin
from appenders.frame_appender import FrameAppender
from appenders.registry import readers_of
from appenders.state_appender import StateAppender
from sources.signals import Rejection
from stats.sql.frames import dtype_of

Columns = tuple[tuple[str, tuple[Any, ...]], ...]


def foresee_rejections(
    sender: type[Model], rows: Sequence[Mapping[str, Any]], **_signal: object
) -> list[Rejection]:
    """Only built-in appenders are asked: a user's code must not slow or fail a write."""
    found: list[Rejection] = []
    for appender in map(type, readers_of(sender)):
        is_built_in = appender.__module__.startswith(f"{builtin.__name__}.")
        if is_built_in and (conditions := _conditions(appender)):
            judged = {name for each in conditions.values() for name in each.meta.root_names()}
            columns = [(name, tuple(row.get(name) for row in rows)) for name in sorted(judged)]
            judge = _remembered_rejections if len(rows) == 1 else _rejections
            found += judge(appender, tuple(columns))
    return found


@cache
def _conditions(appender_class: type[FrameAppender]) -> Mapping[str, pl.Expr]:
    appender = appender_class()
    keyed = [appender.key_rejection()] if isinstance(appender, StateAppender) else []
    return dict([*keyed, *appender.rejections().items()])


def _rejections(appender_class: Any, columns: Columns) -> list[Rejection]:
    appender, conditions, given = appender_class(), _conditions(appender_class), dict(columns)
    # The other columns stay empty: the rows have no id yet, and no agent or URL need be parsed.
    empty = [None] * len(columns[0][1])
    frame = pl.DataFrame(
        [
            pl.Series(name, given.get(name, empty), dtype_of(appender.model._meta.get_field(name)))
            for name in ("id", *appender.fields_to_read())
        ]
    )
    verdicts = appender.normalize(frame.with_row_index("row")).select("row", **conditions)
    return [
        # A condition ends in the field at fault: "is PAID, and has no amount".
        Rejection(row, condition.meta.root_names()[-1], reason)
        for row, *is_met in verdicts.iter_rows()
        for (reason, condition), is_rejected in zip(conditions.items(), is_met, strict=True)
        if is_rejected
    ]


# A frame costs more than storing one row, and single rows, such as page views, are much alike.
_remembered_rejections = lru_cache(maxsize=256)(_rejections)
