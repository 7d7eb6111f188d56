"""Rows that were counted, and that history no longer holds."""

from collections.abc import Callable
from datetime import date

import polars as pl
from pyroaring import BitMap64

from appenders.base import BaseAppender
from appenders.engine import fence, marks
from appenders.recount.repair import counts_visitors, visitor_sets
from appenders.recount.replay import Replay
from appenders.registry import readers_of
from sources.importing.fingerprints import forget_missing
from sources.models import HISTORY_KINDS
from stats.figures import KEYS, VALUES, minus, schema, summed
from stats.models import DAILY_MODELS
from stats.queries.coverage import days_with_figures
from stats.sql.frames import read_frame
from stats.storage.caps import OTHER

_IDS_A_QUERY = 100_000


def vanished_ids(appender: BaseAppender, on_batch: Callable[[], object] = lambda: None) -> BitMap64:
    """The counted rows that were deleted, but not by a prune or an undo."""
    missing = marks.unpack(marks.chunks(appender.saved_name)).counted
    rows, key = appender.history.order_by("pk"), appender.model._meta.pk.attname
    after = missing.min() - 1 if missing else 0
    while missing and len(ids := read_frame(rows.filter(pk__gt=after)[:_IDS_A_QUERY], [key])[key]):
        missing -= marks.bitmap(ids)
        after = ids[-1]
        on_batch()
    return missing


def free_for_import(rebuilt: BaseAppender) -> list[str]:
    """Lets imports bring the missing rows again, once no figure holds them. Else says why not."""
    table = rebuilt.model._meta.db_table
    model = next((m for m in HISTORY_KINDS.values() if m._meta.db_table == table), None)
    if model is None:
        return []
    holders = [r.name for r in readers_of(model) if _has_pruned_figures(r) or vanished_ids(r)]
    if not holders:
        forget_missing(model)
        return []
    return [
        f"Rows that {table} no longer holds still count in {', '.join(holders)}. Their files can "
        f"be imported again after `appender rebuild {' '.join(holders)} --from-scratch`."
    ]


def _has_pruned_figures(reader: BaseAppender) -> bool:
    horizon = fence.load_checkpoint(reader.saved_name).horizon_day
    return bool(horizon and any(day < horizon for day in days_with_figures(reader.statistic_keys)))


def keep_their_figures(replay: Replay, present: Replay) -> set[date]:
    """Adds to the replay what is stored beyond the recount of all `present` rows.

    That is what the vanished rows added. Returns the days on which there was any.
    """
    days = present.days
    assert days.only is not None
    kept_on: set[date] = set()
    for statistic in replay.statistics:
        for scope in statistic.scopes:
            keys, daily = KEYS[scope], DAILY_MODELS[scope].objects
            for month in {day.replace(day=1) for day in days.only if day in days}:
                shelf = (scope, statistic.name, month)
                its_days = [day for day in days.only if day.replace(day=1) == month and day in days]
                rows = daily.filter(statistic_name=statistic.name, statistic_date__in=its_days)
                stored = read_frame(rows, list(schema(scope))).cast(schema(scope))
                theirs = minus(stored, present.staging.read(shelf), keys)
                kept_on.update(summed(theirs, keys[:-1])["statistic_date"])
                replay.staging.add(scope, theirs)
                if present.depends_on_order(scope, statistic, month):
                    replay.staging.add(scope, _back_to_other(replay.staging.read(shelf)))
    if counts_visitors(replay):
        sets, recounted = (each.ledger.visitors.changed_sets for each in (replay, present))
        for day_set in visitor_sets(days):
            key, numbers = (day_set.record_type, day_set.day), day_set.numbers
            if only_theirs := numbers.difference(recounted[key]) if key in recounted else numbers:
                sets[key] = only_theirs | sets[key] if key in sets else only_theirs
    return kept_on


def _back_to_other(figures: pl.DataFrame) -> pl.DataFrame:
    """A type's first sightings were counted under OTHER, so that is what they must leave."""
    overdrawn = figures.filter(pl.col("record_value") < 0)
    made_good = overdrawn.with_columns(pl.col(VALUES) * -1)
    return pl.concat([made_good, overdrawn.with_columns(record_type=pl.lit(OTHER))])
