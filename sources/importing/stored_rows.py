"""Storing a file's rows in history, and reading them back typed as a file's are."""

from collections.abc import Iterable
from typing import Any

import polars as pl
from django.db.models import QuerySet
from django.utils import timezone
from pyroaring import BitMap64

from sources.importing.formats.numbers import MONEY
from sources.models import History, own_fields
from stats import sql
from stats.sql.frames import read_frame


def insert(model: type[History], rows: pl.DataFrame, import_id: int) -> BitMap64:
    """Takes the frame's columns that the table has. Returns the ids, which ascend as the rows."""
    names = [field.name for field in own_fields(model) if field.name in rows.columns]
    rows = rows.with_columns(import_id=pl.lit(import_id)).select(
        "import_id", *(name for name in names if rows[name].null_count() < rows.height)
    )
    if "created_at" in rows.columns:
        rows = rows.with_columns(pl.col("created_at").fill_null(timezone.now()))
    return sql.insert_for_ids(model._default_manager.filter(import_id=import_id), rows)


def stored_rows(
    rows: QuerySet, columns: Iterable[str], key: str, values: Iterable[Any]
) -> pl.DataFrame:
    """The `id` and the columns of the rows whose key has one of the values."""
    names = list(dict.fromkeys(["id", *columns]))
    parts = list(sql.in_parts(rows, key, values)) or [rows.none()]
    found = pl.concat(read_frame(part, names) for part in parts)
    return found.cast({pl.selectors.decimal(): MONEY}, strict=False)
