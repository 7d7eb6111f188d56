"""Finds rows by a long list of keys."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import polars as pl
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import F, Lookup, QuerySet

from stats.sql.literals import mysql_literals

_VALUES_A_QUERY = 20_000
_FEW_VALUES = 200


class IsOneOf(Lookup):
    """`field IN values`, without the ORM's cost for each of many thousand values.

    It must be a lookup: Django writes any other condition as `(...) = 1`, which hides the index.
    """

    prepare_rhs = False

    def __init__(self, field: str, values: pl.Series) -> None:
        super().__init__(F(field), None)
        self._values = values

    def as_sql(self, compiler: Any, connection: BaseDatabaseWrapper) -> tuple[str, Any]:
        column, values = compiler.compile(self.lhs)[0], self._values
        if connection.vendor == "mysql":
            listed = mysql_literals(connection, values.to_frame(), ",") or "NULL"
            return f"{column} IN ({listed.replace('%', '%%')})", []
        plain = (values if values.dtype.is_integer() else values.cast(pl.String)).to_list()
        if connection.vendor == "postgresql":
            return f"{column} = ANY(%s)", [plain]
        if "\\u0000" in (listed := json.dumps(plain)):  # json_each would end a text at its NUL
            return f"{column} IN ({','.join(['%s'] * len(plain))})", plain
        return f"{column} IN (SELECT value FROM json_each(%s))", [listed]


def in_parts(rows: QuerySet, field: str, values: Iterable[Any]) -> Iterator[QuerySet]:
    """The rows whose field has one of the values, in as many queries as that takes."""
    if not isinstance(values, pl.Series):
        values = list(values)
        if len(values) <= _FEW_VALUES:  # as in a request, which should not wait for polars
            yield rows.filter(**{f"{field}__in": values})
            return
    for part in pl.Series(values).sort().to_frame().iter_slices(_VALUES_A_QUERY):
        yield rows.filter(IsOneOf(field, part.to_series()))


def rows_with(rows: QuerySet, field: str, values: Iterable[Any]) -> Iterator[Any]:
    return chain.from_iterable(in_parts(rows, field, values))
