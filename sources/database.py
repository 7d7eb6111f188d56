"""Reaching the database that holds history, which a host project's router may choose."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from django.db import connections, models, router, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from sources.models import UserAction

VALUES_PER_QUERY = 900


def connection_of(model: type[models.Model]) -> BaseDatabaseWrapper:
    return connections[router.db_for_write(model)]


def atomic() -> transaction.Atomic:
    return transaction.atomic(using=router.db_for_write(UserAction))


def in_parts(
    rows: models.QuerySet, column: str, values: Iterable[Any]
) -> Iterator[models.QuerySet]:
    """The rows whose column has one of the values, in as many queries as that takes."""
    remaining = iter(values)
    while part := list(islice(remaining, VALUES_PER_QUERY)):
        yield rows.filter(**{f"{column}__in": part})


def rows_with(rows: models.QuerySet, column: str, values: Iterable[Any]) -> Iterator[Any]:
    return chain.from_iterable(in_parts(rows, column, values))
