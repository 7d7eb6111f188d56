"""Makes an appender's stored state that of a replay."""

from collections.abc import Iterator
from datetime import date

import polars as pl
from django.conf import settings
from django.db.models import F, QuerySet

from appenders.engine import assumptions, dead_letters, marks, older_rules
from appenders.engine.fence import Lease
from appenders.engine.page_tokens import token_as_json
from appenders.models import Checkpoint, Owner, State, UndatedRows
from appenders.recount.comparison import Comparison
from appenders.recount.differences import Difference
from appenders.recount.replay import Replay
from stats.declarations import Scope
from stats.increments import UNIQUE_VISITOR
from stats.models import Candidates, KnownType, ObjectUnderOther, VisitorSet
from stats.storage.days import Days


def counts_visitors(replay: Replay) -> bool:
    return (Scope.SITE, UNIQUE_VISITOR) in replay.appender.statistic_keys


def visitor_differences(replay: Replay, excused: frozenset[date]) -> Iterator[Difference]:
    if not counts_visitors(replay):
        return
    right = replay.ledger.visitors.changed_sets
    stored = {(s.record_type, s.day): s.numbers for s in visitor_sets(replay.days)}
    for record_type, day in sorted(stored.keys() | right.keys()):
        was, is_now = stored.get((record_type, day), ()), right.get((record_type, day), ())
        if was != is_now and day not in excused:
            where = f"{day} / set of visitors / {record_type}"
            yield Difference(where, str(len(was)), f"recounted {len(is_now)}, not all the same")


def repair(replay: Replay, comparisons: list[Comparison], lease: Lease) -> None:
    """Call it in a transaction."""
    lease.renew(**_checkpoint_changes(replay))
    # A rebuild is the cure for what stopped it. One that an operator stopped stays so.
    cured = Checkpoint.objects.filter(name=replay.checkpoint.name, state=State.ERROR)
    cured.update(state=State.STARTED, last_error="")
    for comparison in comparisons:
        comparison.repair()
    _forget_caps_and_visitors(replay)
    for write in replay.ledger.take_changes():
        write()
    _take_over_statistics(replay)
    name = replay.checkpoint.name
    dismissed = {}
    if replay.from_scratch:
        if not assumptions.is_refilled(
            replay.appender, lease.checkpoint
        ):  # else the ids are others'
            dismissed = dead_letters.dismissals(name)
        _forget_rows(name)
        marks.save(name, marks.Marks(marked=replay.seen, dead=replay.dead))
        replay.clock.remember_undated(replay.undated)
    elif dead := replay.dead:
        with marks.editing(name, pl.Series(list(dead))) as edited:
            edited.dead.update(dead)
    dead_letters.add(name, replay.rejected)
    dead_letters.dismiss_again(name, dismissed)


def _checkpoint_changes(replay: Replay) -> dict[str, object]:
    changes = older_rules.changes(replay.appender, replay.checkpoint, replay.days.__contains__)
    changes["time_zone"] = settings.TIME_ZONE
    changes["rows_counted"] = F("rows_counted") - len(replay.rejected)
    if replay.renews_all:
        changes["filled_statistics"] = replay.appender.filled_from_history
    if replay.from_scratch:
        counted = replay.seen - replay.dead
        ends = pl.Series([counted.min(), counted.max()] if counted else [])
        changes |= {
            "page_token": token_as_json(replay.appender, replay.token),
            "anchors": assumptions.moved_anchors(replay.appender, [], ends),
            "rows_counted": replay.row_count - len(replay.rejected),
            "horizon_day": None,
            "horizon_time": None,
        }
    return changes


def _forget_caps_and_visitors(replay: Replay) -> None:
    for statistic in replay.appender.declarations:
        key = {"scope__in": statistic.scopes, "statistic_name": statistic.name}
        replay.days.among(Candidates.objects.filter(**key)).delete()
        known = KnownType.objects.filter(**key)
        months = set(known.values_list("month", flat=True).distinct())
        known.filter(month__in=list(filter(replay.renews_known_types, months))).delete()
        if replay.renews_all:
            ObjectUnderOther.objects.filter(**key).delete()
    if counts_visitors(replay):
        visitor_sets(replay.days).delete()


def _take_over_statistics(replay: Replay) -> None:
    appender, owners = replay.appender, assumptions.owners_of(replay.appender)
    for owner in owners if replay.from_scratch else []:
        owner.delete()
    filled = {key for key in appender.statistic_keys if replay.staging.months(*key)}
    assumptions.claim(appender, filled - {owner.pk for owner in assumptions.owners_of(appender)})
    for previous in {owner.appender for owner in owners} - {appender.saved_name}:
        if not Owner.objects.filter(appender=previous).exists():
            _forget_rows(previous)
            Checkpoint.objects.filter(name=previous).delete()


def _forget_rows(name: str) -> None:
    marks.chunks(name).delete()
    dead_letters.with_dismissed(name).delete()
    UndatedRows.objects.filter(appender=name).delete()


def visitor_sets(days: Days) -> QuerySet[VisitorSet]:
    return days.among(VisitorSet.objects.all())
