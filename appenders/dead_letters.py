"""Rows that could not be counted. Only the key is kept: the row itself stays in history."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from django.db.models import QuerySet

from appenders.models import DeadLetter
from stats import sql
from stats.models import MAX_TYPE_LENGTH


def of(appender: str) -> QuerySet[DeadLetter]:
    return DeadLetter.objects.filter(appender=appender)


def among(appender: str, keys: pl.Series) -> QuerySet[DeadLetter]:
    return of(appender).filter(sql.IsOneOf("row_key", keys.cast(pl.String)))


def add(appender: str, reasons: Mapping[Any, str]) -> None:
    if reasons:
        keys = [str(key)[:MAX_TYPE_LENGTH] for key in reasons]
        letters = pl.DataFrame({"row_key": keys, "reason": list(reasons.values())})
        sql.insert(DeadLetter, letters.with_columns(appender=pl.lit(appender)))


def remove(appender: str, keys: pl.Series) -> None:
    among(appender, keys).delete()
