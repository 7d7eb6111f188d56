"""Reads a queryset into a frame, column by column."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

import polars as pl
from django.core.exceptions import EmptyResultSet
from django.db import models

from stats import sql

TIME = pl.Datetime("us", "UTC")
# SQLite keeps a time as the text that it was given. The first is Django's own spelling.
_TIME_FORMATS = [
    "%Y-%m-%d %H:%M:%S%.f",
    *(
        f"%Y-%m-%d{separator}{clock}{offset}"
        for offset in ("%#z", "")
        for clock in ("%H:%M:%S%.f", "%H:%M")
        for separator in ("T", " ")
    ),
    "%Y-%m-%d",
]


def dtype_of(field: object) -> pl.DataType:
    if isinstance(field, models.ForeignKey):
        return dtype_of(field.target_field)
    if isinstance(field, models.DecimalField):
        return pl.Decimal(38, field.decimal_places)
    types: dict[type, pl.DataType] = {
        models.IntegerField: pl.Int64(),
        models.FloatField: pl.Float64(),
        models.BooleanField: pl.Boolean(),
        models.DateTimeField: TIME,
        models.DateField: pl.Date(),
    }
    return next((dtype for kind, dtype in types.items() if isinstance(field, kind)), pl.String())


def read_frame(queryset: models.QuerySet, names: Sequence[str]) -> pl.DataFrame:
    """The named fields of every row. A value that is not of its field's type reads as null."""
    connection = sql.connection_of(queryset.model)
    fields = [queryset.model._meta.get_field(name) for name in names]
    selected = [
        field.attname if _is_plain(field) else sql.as_primitive(field, connection)
        for field in fields
    ]
    try:
        query = queryset.values_list(*selected).query.get_compiler(connection=connection).as_sql()
        rows = sql.fetch(connection, *query)
    except EmptyResultSet:
        rows = []
    return pl.DataFrame(
        [
            _column(name, field, list(map(itemgetter(position), rows)))
            for position, (name, field) in enumerate(zip(names, fields, strict=True))
        ]
    )


def _is_plain(field: models.Field) -> bool:
    """Whether drivers hand the value over as it is stored."""
    dtype = dtype_of(field)
    is_text = isinstance(field, models.CharField | models.TextField)
    return is_text or dtype in (pl.Int64, pl.Float64, pl.Boolean)


def _column(name: str, field: models.Field, values: list[Any]) -> pl.Series:
    dtype = dtype_of(field)
    if _is_plain(field):
        return pl.Series(name, values, dtype, strict=False)
    if dtype == TIME and sql.connection_of(field.model).vendor != "sqlite":
        return pl.Series(name, values, pl.Int64).cast(TIME)
    text = pl.Series(name, values, pl.String, strict=False)
    if dtype == TIME:
        return _times(text)
    if dtype == pl.Date:
        return text.str.to_date("%Y-%m-%d", strict=False)
    return text.cast(dtype, strict=False)


def _times(text: pl.Series) -> pl.Series:
    times = text.clear(len(text)).cast(TIME)
    for spelling in _TIME_FORMATS:
        if times.null_count() == text.null_count():
            break
        times = times.fill_null(
            text.str.to_datetime(
                spelling, time_unit="us", time_zone="UTC", strict=False, cache=False
            )
        )
    return times
