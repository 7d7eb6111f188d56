"""Turns a batch's increments into figures, and adds figures to the tables."""

from functools import cached_property

import polars as pl

from stats import sql
from stats.additions import Additions, cleaned
from stats.declarations import Scope, Statistic
from stats.figures import KEYS, MONEY, schema, stacked, summed
from stats.increments import UNIQUE_VISITOR
from stats.models import DAILY_MODELS, DATA_NAME_PREFIX, DailyStatistic, RecordCount
from stats.storage import rollups
from stats.storage.caps import FROM_STORED, Cap, Start
from stats.storage.unsaved import Write
from stats.storage.visitors import Visitors

Figures = dict[Scope, pl.DataFrame]


class Ledger:
    """Holds the caps and visitor sets from batch to batch. Discard it when a write fails."""

    def __init__(self, start: Start = FROM_STORED) -> None:
        self._start = start
        self._caps: dict[tuple[Scope, str], Cap] = {}

    @cached_property
    def visitors(self) -> Visitors:
        return Visitors(stored_days=self._start.days)

    def cap(self, scope: Scope, statistic: Statistic) -> Cap:
        if (scope, statistic.name) not in self._caps:
            self._caps[scope, statistic.name] = Cap(scope, statistic, self._start)
        return self._caps[scope, statistic.name]

    def settle(self, additions: list[Additions], visits: list[pl.DataFrame]) -> Figures:
        """One row a key. It reads the caps and visitor sets, and writes nothing."""
        parts: dict[Scope, list[pl.DataFrame]] = {scope: [] for scope in Scope}
        for added in additions:
            scope, statistic, rows = added.scope, added.statistic, added.totals
            if statistic.cap is not None:
                rows = self.cap(scope, statistic).apply(added)
            parts[scope].append(_named(scope, statistic.name, rows))
        if any(visit.height for visit in visits):
            firsts = self.visitors.count(pl.concat(visits))
            firsts = firsts.with_columns(record_decimal_value=pl.lit(0, MONEY))
            parts[Scope.SITE].append(_named(Scope.SITE, UNIQUE_VISITOR, firsts))
        return {
            scope: summed(cleaned(scope, stacked(scope, frames)), KEYS[scope])
            for scope, frames in parts.items()
            if frames
        }

    def take_changes(self) -> list[Write]:
        """What saves the caps and visitors as they are now. Later batches need not wait for it."""
        writes = [cap.take_changes() for cap in self._caps.values()]
        if "visitors" in vars(self):
            writes += [self.visitors.take_new_numbers(), self.visitors.take_changed_sets()]
        return writes


def add_figures(figures: Figures) -> None:
    for scope, rows in figures.items():
        add_daily(scope, rows)
        rollups.add(scope, rows)
    if Scope.SITE in figures:
        add_all_time(figures[Scope.SITE])


def add_daily(scope: Scope, rows: pl.DataFrame) -> None:
    amounts = rows["record_decimal_value"]
    sql.check_money(sql.connection_of(DailyStatistic), amounts)
    has_money = (amounts != 0).any()
    sql.add(DAILY_MODELS[scope], rows if has_money else rows.drop("record_decimal_value"))


def add_all_time(rows: pl.DataFrame) -> None:
    totals = rows.group_by("statistic_name", "record_type").agg(pl.col("record_value").sum())
    sql.add(
        RecordCount,
        totals.select(
            "record_type",
            data_name=DATA_NAME_PREFIX + pl.col("statistic_name"),
            record_count="record_value",
        ),
    )


def _named(scope: Scope, name: str, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.select(pl.lit(name).alias("statistic_name"), *list(schema(scope))[1:])
