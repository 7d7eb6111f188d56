"""Verify, Rebuild, and taking rows back. Each pauses its appender while it works."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from itertools import chain

import polars as pl
from django.db import transaction
from django.db.models import QuerySet
from pyroaring import BitMap64

from appenders import dead_letters, fence, marks, world
from appenders.base import BaseAppender
from appenders.errors import Refusal
from appenders.models import Checkpoint
from appenders.pruning import id_batches, ids_before
from appenders.recount.comparison import Comparison
from appenders.recount.repair import counts_visitors, repair, visitor_differences
from appenders.recount.replay import ALL_DAYS, Days, Replay
from appenders.recount.staging import Staging
from appenders.registry import readers_of
from stats import sql

Progress = Callable[[float], object]


@dataclass
class Outcome:
    rows: int = 0
    differences: int = 0
    notes: list[str] = field(default_factory=list)


def verify(
    appender: BaseAppender,
    days: Days = ALL_DAYS,
    on_difference: Callable[[str], object] = lambda difference: None,
    on_progress: Progress = lambda share: None,
) -> Outcome:
    with fence.Lease(appender.saved_name) as lease:
        world.check_world(appender, lease.checkpoint)
        replay = Replay(appender, lease.checkpoint, days, keep_known_types=True)
        with closing(replay.staging):
            replay.run(lambda share: _report(lease, on_progress, share))
            outcome = _outcome(replay)
            found = [comparison.differences(lease.renew) for comparison in _comparisons(replay)]
            lost = [_vanished(replay)] if replay.vanished else []
            for difference in chain(lost, *found, visitor_differences(replay)):
                outcome.differences += 1
                on_difference(str(difference))
            lease.renew()  # had the pause run out, new counts could have passed for differences
            return outcome


def rebuild(
    appender: BaseAppender,
    days: Days = ALL_DAYS,
    on_progress: Progress = lambda share: None,
    *,
    from_scratch: bool = False,
) -> Outcome:
    if from_scratch and days != ALL_DAYS:
        raise Refusal("--from-scratch forgets every day, so it takes no range of days.")
    with fence.Lease(appender.saved_name) as lease, ExitStack() as stack:
        replay = Replay(appender, lease.checkpoint, days, from_scratch=from_scratch)
        if days != ALL_DAYS:
            world.check_time_zone(appender, lease.checkpoint)
        outcome, comparisons = _prepare(replay, [lease], stack, on_progress)
        with fence.atomic():
            repair(replay, comparisons, lease)
        return outcome


@contextmanager
def withdrawn(querysets: list[QuerySet]) -> Iterator[None]:
    """Takes the rows out of the statistics, in a transaction inside which they are deleted."""
    with ExitStack() as stack:
        work = [
            (rows, appender, stack.enter_context(fence.Lease(appender.saved_name)))
            for rows in querysets
            for appender in readers_of(rows.model)
        ]
        leases = [lease for *_, lease in work]
        taken, repairs = [], []
        for rows, appender, lease in work:
            ids = _withdrawable_ids(rows, appender, lease.checkpoint, leases)
            keys = marks.series(ids)
            taken.append((lease, keys))
            if ids & marks.around(appender.saved_name, keys).counted:
                replay = Replay(appender, lease.checkpoint, ALL_DAYS, without=ids)
                _, comparisons = _prepare(replay, leases, stack, lambda share: None)
                repairs.append((replay, comparisons, lease))
        # No idle limit here: the deletion may take long on another database's connection.
        with transaction.atomic(sql.connection_of(Checkpoint).alias):
            for lease, keys in taken:
                lease.renew()
                _forget(lease.checkpoint.name, keys)
            for each in repairs:
                repair(*each)
            yield


def _prepare(
    replay: Replay, leases: list[fence.Lease], stack: ExitStack, on_progress: Progress
) -> tuple[Outcome, list[Comparison]]:
    """All the slow work of a rebuild, which changes no statistic."""

    def keep_alive() -> None:
        for each in leases:
            each.renew()

    def after_batch(share: float) -> None:
        with fence.atomic():
            keep_alive()
            if counts_visitors(replay):  # numbers that no set holds yet, so they are harmless
                write_numbers = replay.ledger.visitors.take_new_numbers()
                write_numbers()
        on_progress(share)

    stack.callback(replay.staging.close)
    if not replay.from_scratch:
        world.check_owners(replay.appender)
        world.check_history(replay.appender, replay.checkpoint)
    replay.run(after_batch)
    if replay.vanished:
        raise Refusal(_vanished(replay))
    comparisons = _comparisons(replay, stack.enter_context(closing(Staging())))
    outcome = _outcome(replay)
    for comparison in comparisons:
        others = sum(1 for _ in comparison.differences(keep_alive))
        outcome.differences += others + comparison.corrections
    return outcome, comparisons


def _withdrawable_ids(
    rows: QuerySet, appender: BaseAppender, checkpoint: Checkpoint, leases: list[fence.Lease]
) -> BitMap64:
    if not appender.has_marks and checkpoint.page_token is not None:
        raise Refusal(f"{appender.name} has no marks, so it cannot take rows back.")
    ids = BitMap64()
    for times in id_batches(rows, appender.time_fields):
        ids |= marks.bitmap(times["id"])
        old = checkpoint.horizon_time and ids_before(appender, times, checkpoint.horizon_time)
        if old and old & marks.around(checkpoint.name, times["id"]).counted:
            raise Refusal(
                f"Some of the rows are older than {checkpoint.horizon_day}. History was pruned up "
                "to that day, so the days before it cannot be recounted."
            )
        for lease in leases:
            lease.renew()
    return ids


def _forget(name: str, ids: pl.Series) -> None:
    with marks.editing(name, ids) as edited:
        gone = edited.known & marks.bitmap(ids)
        dead_letters.remove(name, marks.series(gone & edited.dead))
        edited.deleted |= gone


def _comparisons(replay: Replay, parked: Staging | None = None) -> list[Comparison]:
    declared = replay.appender.declarations
    return [Comparison(replay, scope, s, parked) for s in declared for scope in s.scopes]


def _report(lease: fence.Lease, on_progress: Progress, share: float) -> None:
    lease.renew()
    on_progress(share)


def _outcome(replay: Replay) -> Outcome:
    notes = []
    if horizon := replay.checkpoint.horizon_day:
        notes.append(f"The days before {horizon} were pruned, and are left alone.")
    if replay.rejected:
        notes.append(f"{len(replay.rejected)} row(s) cannot be counted.")
    return Outcome(rows=replay.row_count, notes=notes)


def _vanished(replay: Replay) -> str:
    return (
        f"{replay.vanished} row(s) that {replay.appender.name} counted are no longer in history. "
        "Restore them, or count only what is there now with "
        f"`appender rebuild {replay.appender.name} --from-scratch`."
    )
