"""Reading history rows back, typed as a file's rows are."""

from collections.abc import Iterable
from typing import Any

import polars as pl
from django.db import models

from sources.database import rows_with
from sources.importing.formats.numbers import MONEY
from sources.importing.formats.times import UTC_TIME

TYPES: dict[type, Any] = {
    models.DateTimeField: UTC_TIME,
    models.DecimalField: MONEY,
    models.IntegerField: pl.Int64,
    models.TextField: pl.String,
}


def stored_rows(
    rows: models.QuerySet, columns: Iterable[str], key: str, values: Iterable[Any]
) -> pl.DataFrame:
    """The `id` and the columns of the rows whose key has one of the values."""
    fields = map(rows.model._meta.get_field, ["id", *columns])
    schema = {f.name: next(t for kind, t in TYPES.items() if isinstance(f, kind)) for f in fields}
    found = rows_with(rows.values_list(*schema), key, values)
    # SQLite keeps whatever a program inserted, so a value of another type reads as null.
    return pl.DataFrame(list(found), schema=schema, orient="row", strict=False)
