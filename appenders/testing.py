"""For an appender's own tests."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import polars as pl
from django.db.models import Model

from appenders.base import BaseAppender
from appenders.clock import Clock
from appenders.engine.paging import Batch, rows_with_keys
from appenders.engine.tallying import Tallier
from appenders.models import Checkpoint
from stats.figures import VALUES, spelled_key
from stats.storage.caps import FROM_NOTHING
from stats.storage.writer import Ledger


@dataclass(frozen=True)
class Counted:
    #: By `day / statistic / type`, with `item type / id /` before it for an item.
    values: dict[str, int]
    #: The decimal values that are not zero, by the same keys.
    amounts: dict[str, Decimal]
    #: The reason for each row that was set aside, by primary key.
    dead_letters: dict[Any, str]


def count(appender_class: type[BaseAppender], rows: Iterable[Model]) -> Counted:
    """Saves the rows and returns what the appender makes of them. It writes no statistic."""
    appender, keys = appender_class(), []
    for row in rows:
        row.save()
        keys.append(row.pk if isinstance(row.pk, int) else str(row.pk))
    tallier = Tallier(appender, Clock(Checkpoint(name=appender.saved_name)))
    ledger = Ledger(FROM_NOTHING)
    values: Counter[str] = Counter()
    amounts: defaultdict[str, Decimal] = defaultdict(Decimal)
    rejected: dict[Any, str] = {}
    for found in rows_with_keys(appender, pl.Series(keys)):
        tally = tallier.tally(Batch(found))
        rejected |= tally.rejected
        for figures in ledger.settle(tally.additions, tally.visits).values():
            for key, value, amount in figures.select(spelled_key(figures), *VALUES).iter_rows():
                values[key] += value
                amounts[key] += amount
    return Counted(_not_zero(values), _not_zero(amounts), rejected)


def _not_zero(figures: dict[str, Any]) -> dict[str, Any]:
    return {key: figure for key, figure in sorted(figures.items()) if figure}
