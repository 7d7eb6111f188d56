"""The operator's actions. The admin and the command line both call these."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from appenders import conf
from appenders.base import BaseAppender
from appenders.engine import assumptions, dead_letters, fence
from appenders.engine.runner import Runner
from appenders.errors import OUTAGES, Fenced, Refusal, describe
from appenders.models import Checkpoint, State

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Retried:
    counted: int
    #: Dead letters whose rows history no longer has.
    dropped: int
    #: Those that failed again, and why the first of them did.
    left: int
    reason: str


def start(appender: BaseAppender) -> None:
    if fence.load_checkpoint(appender.saved_name).state != State.STARTED:
        restart(appender)


def stop(appender: BaseAppender) -> None:
    """Waits for the batch that is being saved. No later one gets past the fence."""
    fence.overrule(fence.load_checkpoint(appender.saved_name).name, state=State.STOPPED)


def restart(appender: BaseAppender) -> None:
    """Stops and starts in one step, so a refusal leaves the state and the error as they were."""
    checkpoint = fence.load_checkpoint(appender.saved_name)
    assumptions.check_world(appender, checkpoint)
    fence.overrule(checkpoint.name, state=State.STARTED, last_error="")


def reload(appender: BaseAppender) -> None:
    """Reads history again from the start. Marked rows are passed over."""
    if not appender.has_marks:
        raise Refusal(
            f"The page token of {appender.name} is not an integer id, so its rows have no marks "
            f"and a Reload would count them twice. Use `appender rebuild {appender.name}`."
        )
    fence.overrule(fence.load_checkpoint(appender.saved_name).name, page_token=None)


def take_turn(
    appender: BaseAppender,
    checkpoint: Checkpoint,
    keep_going: Callable[[], bool],
    *,
    thorough: bool = False,
) -> None:
    """Counts late rows, then new ones. A fault puts the appender in error, and is raised."""
    runner = Runner(appender, checkpoint, keep_going)
    as_read = Checkpoint.objects.filter(name=checkpoint.name, state=State.STARTED)
    try:
        assumptions.check_time_zone(appender, checkpoint)
        assumptions.check_history(appender, checkpoint)
        runner.note_new_rules()
        runner.count_late_rows(thorough=thorough)
        runner.count_new_rows()
    except (Fenced, *OUTAGES):
        raise
    except Exception as fault:
        # What was read may be the half-seen work of a rebuild or an undo.
        if not as_read.filter(version=checkpoint.version).update(
            state=State.ERROR, last_error=describe(fault), version=checkpoint.version + 1
        ):
            raise Fenced(checkpoint.name) from fault
        raise Refusal(describe(fault)) from fault
    if checkpoint.last_error:
        as_read.update(last_error="")


def catch_up(appender: BaseAppender, on_batch: Callable[[], object] = lambda: None) -> None:
    """Counts until nothing is pending, or until the appender is not started."""

    def keep_going() -> bool:
        on_batch()
        return True

    require_primary()
    while (checkpoint := fence.load_checkpoint(appender.saved_name)).state == State.STARTED:
        try:
            if not checkpoint.is_paused:
                return take_turn(appender, checkpoint, keep_going, thorough=True)
        except Fenced:
            logger.debug("%s was changed by another process; reading it again", appender.name)
        time.sleep(0.1)
    return None


def retry(appender: BaseAppender, keys: list[str] | None = None) -> Retried:
    """Tries these dead letters again, or all that are not dismissed."""
    name = appender.saved_name
    with fence.Lease(name) as lease:
        checkpoint = lease.checkpoint
        assumptions.check_world(appender, checkpoint)
        letters = dead_letters.chosen(name, keys)
        tried = pl.Series(list(letters.values_list("row_key", flat=True)), dtype=pl.String)
        tried = tried.cast(pl.Int64).sort() if appender.has_marks else tried
        checkpoint.anchors = assumptions.without_dead_letters(appender, checkpoint.anchors)
        lease.renew(anchors=checkpoint.anchors)
        runner = Runner(appender, checkpoint, lease=lease)
        runner.note_new_rules()
        gone = []
        for at in range(0, len(tried), conf.batch_size()):
            gone += runner.count_rows(tried[at : at + conf.batch_size()])
        if gone:  # their rows were deleted, which is one way to deal with them
            with fence.atomic():
                lease.renew()
                dead_letters.remove(name, pl.Series(gone))
        left = letters.count()
        reason = letters.order_by("pk").values_list("reason", flat=True).first() or ""
        return Retried(len(tried) - len(gone) - left, len(gone), left, reason)


def dismiss(appender: BaseAppender, keys: list[str] | None = None) -> int:
    """Gives these dead letters up, or all. Their rows stay in history, marked and uncounted."""
    name = fence.load_checkpoint(appender.saved_name).name
    with fence.atomic():
        if not fence.lock_unless_paused(name):
            raise Refusal(f"{appender.name} is being verified or rebuilt. Try again afterwards.")
        return dead_letters.chosen(name, keys).update(is_dismissed=True)


def require_primary() -> None:
    if not conf.is_primary():
        raise Refusal(
            "This node has DAYTALLY_PRIMARY=false, so it runs no appender. Use a primary."
        )
