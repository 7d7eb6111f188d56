"""Reaching the database that holds history, which a host project's router may choose."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db import connections, models, router, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from sources.models import UserAction

VALUES_PER_QUERY = 900


def connection_of(model: type[models.Model]) -> BaseDatabaseWrapper:
    return connections[router.db_for_write(model)]


def atomic() -> transaction.Atomic:
    return transaction.atomic(using=router.db_for_write(UserAction))


def rows_with(rows: models.QuerySet, column: str, values: Iterable[Any]) -> Iterator[Any]:
    """The rows whose column has one of the values, however many values there are."""
    values = list(values)
    for start in range(0, len(values), VALUES_PER_QUERY):
        yield from rows.filter(**{f"{column}__in": values[start : start + VALUES_PER_QUERY]})
