"""Keeps a `created_at` that a file or a caller supplies from making a past `issue_date` wrong.

The appenders take an `issue_date` over a day after `created_at` for a wrong clock. But a source's
own `created_at` is often when the order was placed, and stands on each of its later states too.
Such a row is stored with its `issue_date` in both columns.
"""

from datetime import datetime, timedelta
from typing import Any

import polars as pl
from django.utils import timezone

WRONG_CLOCK = timedelta(hours=24)


def _is_overtaken(issue_date: Any, created_at: Any) -> Any:
    """Takes two times, or two columns of them."""
    is_past = issue_date - timezone.now() <= WRONG_CLOCK
    return is_past & (issue_date - created_at > WRONG_CLOCK)


def created_at_to_store(issue_date: datetime, created_at: datetime) -> datetime:
    return issue_date if _is_overtaken(issue_date, created_at) else created_at


def with_created_at_to_store(rows: pl.DataFrame) -> pl.DataFrame:
    """For a frame whose times are in UTC. It may lack either column."""
    if not {"issue_date", "created_at"} <= set(rows.columns):
        return rows
    issue_date, created_at = pl.col("issue_date"), pl.col("created_at")
    is_overtaken = _is_overtaken(issue_date, created_at)
    return rows.with_columns(
        created_at=pl.when(is_overtaken).then(issue_date).otherwise(created_at)
    )
