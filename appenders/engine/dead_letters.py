"""Rows that could not be counted. Only the key is kept: the row itself stays in history."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from django.db.models import QuerySet

from appenders.errors import Refusal
from appenders.models import DeadLetter
from stats import sql
from stats.models import MAX_TYPE_LENGTH


def of(appender: str) -> QuerySet[DeadLetter]:
    """Those that wait for an operator."""
    return with_dismissed(appender).filter(is_dismissed=False)


def with_dismissed(appender: str) -> QuerySet[DeadLetter]:
    return DeadLetter.objects.filter(appender=appender)


def chosen(appender: str, keys: list[str] | None) -> QuerySet[DeadLetter]:
    """Those of these rows, dismissed or not. Without keys, all that wait."""
    if keys is None:
        return of(appender)
    letters = among(appender, pl.Series(keys, dtype=pl.String))
    if unknown := set(keys) - set(letters.values_list("row_key", flat=True)):
        raise Refusal(f"Row {min(unknown)} is no dead letter of {appender}.")
    return letters


def among(appender: str, keys: pl.Series) -> QuerySet[DeadLetter]:
    return with_dismissed(appender).filter(sql.IsOneOf("row_key", keys.cast(pl.String)))


def add(appender: str, reasons: Mapping[Any, str]) -> None:
    if reasons:
        keys = [str(key)[:MAX_TYPE_LENGTH] for key in reasons]
        letters = pl.DataFrame({"row_key": keys, "reason": list(reasons.values())})
        sql.insert(DeadLetter, letters.with_columns(appender=pl.lit(appender)))


def remove(appender: str, keys: pl.Series) -> None:
    among(appender, keys).delete()


def dismissals(appender: str) -> dict[str, str]:
    """The reason that each dismissed row had."""
    return dict(with_dismissed(appender).filter(is_dismissed=True).values_list("row_key", "reason"))


def dismiss_again(appender: str, dismissed: Mapping[str, str]) -> None:
    """After all rows were read anew: a row that fails for another reason is news."""
    reasons = of(appender).values_list("row_key", "reason") if dismissed else ()
    if same := [key for key, reason in reasons if dismissed.get(key) == reason]:
        among(appender, pl.Series(same)).update(is_dismissed=True)
