"""One statistic as a list of rows, for the `report` command and the API."""

from datetime import date
from typing import Literal

import polars as pl

from appenders.clock import today
from appenders.engine.older_rules import OlderDays
from appenders.monitoring import status
from dashboard.inventory import BadQuestion, Inventory
from dashboard.selection import checked_period
from stats.declarations import UNIQUE_VISITOR, Scope
from stats.queries.periods import Period
from stats.queries.rankings import Amounts, by_item, by_type
from stats.queries.reading import ItemKey, Subject, read, scope_of
from stats.queries.series import Sum, series

By = Literal["day", "type", "item"]
MOST_ROWS = 1_000_000


def report(
    name: str, by: By, first: date | None, last: date | None, item: ItemKey | None = None
) -> tuple[pl.DataFrame, list[OlderDays]]:
    """The rows, and those of their days that were counted under older rules.

    An end that is left out is the statistic's first or last day.
    """
    inventory = Inventory()
    amounts: Amounts = "always" if inventory.statistic(name).unit == "money" else "if any"
    subject = item or (Scope.ITEM if by == "item" else inventory.scopes(name)[0])
    key = scope_of(subject), name
    if key not in inventory.owners:
        raise BadQuestion(f"The statistic “{name}” is not kept per item.")
    if item and by == "item":
        raise BadQuestion("One item is reported by day or by type.")
    covered = inventory.coverage.get(key)
    period = checked_period(first, last, covered or Period(today(), today()))
    if by == "item":
        rows = by_item(name, period, amounts)
    else:
        rows = by_type(subject, name, period, amounts)
    has_amounts = "decimal_value" in rows.columns
    if by == "day":
        apart = has_amounts or name == UNIQUE_VISITOR
        rows = _by_day(subject, name, period) if apart else _day_totals(subject, name, period)
        rows = rows if covered or (first and last) else rows.clear()
    rows = rows if has_amounts else rows.drop("decimal_value", strict=False)
    return rows, status.older_days(
        inventory.feeding([key]), lambda day: (first or day) <= day <= (last or day)
    )


def _day_totals(subject: Subject, name: str, period: Period) -> pl.DataFrame:
    totals = series(subject, [Sum(name)], period)[Sum(name)]
    values = pl.Series(map(totals.over, period.split("day")), dtype=pl.Int128)
    return pl.DataFrame({"date": period.dates(), "value": values})


def _by_day(subject: Subject, name: str, period: Period) -> pl.DataFrame:
    """A row for each day and record type, since currencies and kinds of visitor do not add up."""
    keys = ["date", "record_type"]
    figures = read(subject, [name], period, by_day=True).rename({"statistic_date": "date"})
    found = figures.group_by(keys).agg(
        value=pl.col("record_value").sum(), decimal_value=pl.col("record_decimal_value").sum()
    )
    types = found.filter((pl.col("value") != 0) | (pl.col("decimal_value") != 0))["record_type"]
    if types.n_unique() * period.days > MOST_ROWS:
        raise BadQuestion(f"That would be more than {MOST_ROWS:,} rows. Choose fewer days.")
    grid = pl.DataFrame({"date": period.dates()}).join(types.unique().to_frame(), how="cross")
    return grid.join(found, keys, "left").fill_null(strategy="zero").sort(keys)
