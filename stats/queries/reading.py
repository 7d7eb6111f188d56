"""Fetches figures: of the site, of all items, or of one item."""

from collections.abc import Collection
from typing import NamedTuple

import polars as pl
from django.db.models import Q, QuerySet

from stats.declarations import Scope
from stats.figures import schema
from stats.models import DAILY_MODELS
from stats.queries import rollups
from stats.queries.periods import Period
from stats.sql.frames import read_frame

_MOST_NAMED_DAYS = 4_000


class ItemKey(NamedTuple):
    item_type: str
    item_id: int


Subject = Scope | ItemKey


def scope_of(subject: Subject) -> Scope:
    return subject if isinstance(subject, Scope) else Scope.ITEM


def read(
    subject: Subject,
    statistics: Collection[str],
    period: Period,
    *,
    by_day: bool = False,
    record_types: Collection[str] | None = None,
    without: Collection[str] = (),
) -> pl.DataFrame:
    """One query. A key may repeat: group and sum.

    Columns named in `without`, and types that are not among `record_types`, may be missing.
    """
    scope = scope_of(subject)
    item = subject._asdict() if isinstance(subject, ItemKey) else {}
    if (item or (scope == Scope.SITE and record_types)) and period.days <= _MOST_NAMED_DAYS:
        rows = _rows(scope, statistics, period).filter(**item)
        if record_types:
            rows = rows.filter(record_type__in=record_types)
        return read_frame(rows, schema(scope).names()).cast(schema(scope))
    figures = rollups.read(
        scope, statistics, period.first, period.last, by_day=by_day, without={*without} - {*item}
    )
    return figures.filter(**item) if item else figures


def has_figures(item: ItemKey, statistics: Collection[str], period: Period) -> bool:
    return _rows(Scope.ITEM, statistics, period).filter(**item._asdict()).exists()


def _rows(scope: Scope, statistics: Collection[str], period: Period) -> QuerySet:
    # Named days let the database seek each one, where a range would scan every item or type.
    days = Q(statistic_date__range=(period.first, period.last))
    if period.days <= _MOST_NAMED_DAYS:
        days = Q(statistic_date__in=period.dates())
    return DAILY_MODELS[scope].objects.filter(days, statistic_name__in=statistics)
