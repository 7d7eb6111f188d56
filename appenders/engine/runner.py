"""Counts an appender's new rows: read, drop marked rows, add up, and save in one transaction."""

import logging
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

import polars as pl
from django.conf import settings
from django.db import DataError
from django.utils import timezone
from pyroaring import BitMap64

from appenders.base import BaseAppender
from appenders.clock import Clock
from appenders.engine import assumptions, dead_letters, fence, late_rows, marks, older_rules
from appenders.engine.page_tokens import saved_token, token_as_json
from appenders.engine.paging import Batch, overlapped, pages, rows_with_keys
from appenders.engine.tallying import Tallier, Tally
from appenders.errors import describe
from appenders.models import Checkpoint
from appenders.recount import filling
from stats.storage.unsaved import Write
from stats.storage.writer import Figures, Ledger, add_figures

KEPT_RUNS = 20
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settled:
    """A batch with all that saving it writes."""

    keys: pl.Series
    token: Any
    rejected: dict[Any, str]
    undated: list[Any]
    figures: Figures
    ledger_writes: list[Write]


class Runner:
    """Works from one reading of the checkpoint, and raises Fenced once that is out of date."""

    def __init__(
        self,
        appender: BaseAppender,
        checkpoint: Checkpoint,
        keep_going: Callable[[], bool] = lambda: True,
        lease: fence.Lease | None = None,
    ) -> None:
        self.appender, self.checkpoint = appender, checkpoint
        self._keep_going, self._lease = keep_going, lease
        self._claimed: set[tuple[str, str]] | None = None
        self._since = time.monotonic()
        self._forget_unsaved()

    def note_new_rules(self) -> None:
        """Call it before counting: afterwards, older days could not be told from new ones."""
        if self.checkpoint.rules_version != self.appender.rules_version:
            changes = older_rules.changes(self.appender, self.checkpoint)
            self._pass_fence(**changes)
            vars(self.checkpoint).update(changes, version=self.checkpoint.version + 1)
        if self.appender.unfilled(self.checkpoint):
            changes = {"filled_statistics": self.appender.filled_from_history}
            on_batch = self._lease.renew if self._lease else self._keep_going
            with (
                filling.recounted(self.appender, self.checkpoint, on_batch) as write,
                fence.atomic(),
            ):
                self._pass_fence(**changes)
                write()
            vars(self.checkpoint).update(changes, version=self.checkpoint.version + 1)

    def count_new_rows(self) -> None:
        while self._count_until_refused():
            pass

    def count_late_rows(self, *, thorough: bool) -> None:
        if not self.appender.has_marks:
            return
        token = saved_token(self.appender, self.checkpoint)
        for ids in late_rows.find_late_ids(self.appender, token, thorough=thorough):
            if not self._keep_going():
                return
            if left_out := BitMap64(self.count_rows(ids)):
                self._note_filtered(left_out)

    def count_rows(self, keys: pl.Series) -> list[Any]:
        """Counts these uncounted rows, and returns the keys that the appender did not read."""
        unread = set(keys)
        for rows in filter(None, rows_with_keys(self.appender, keys)):
            self._save_or_halve(Batch(rows))
            unread -= set(rows.keys.cast(keys.dtype))
        return list(unread)

    def _count_until_refused(self) -> bool:
        """Whether the database refused a batch, which makes void what was added up ahead."""
        steps = self._tallier.tally, self._settle
        with closing(overlapped(self._unmarked_pages(), *steps)) as ready:
            refused = next(filter(self._try_save, ready), None)
        if refused is not None:
            self._forget_unsaved()
            for page in islice(self._unmarked_pages(), 1):
                self._save_or_halve(page)
        return refused is not None

    def _unmarked_pages(self) -> Generator[Batch, None, None]:
        for page in pages(self.appender, saved_token(self.appender, self.checkpoint)):
            if self.appender.has_marks:
                marked = marks.around(self.checkpoint.name, page.rows.keys).marked
                page = Batch(page.rows.without(marked & marks.bitmap(page.rows.keys)), page.token)
            yield page
            if self._is_told_to_stop:
                return

    def _save_or_halve(self, batch: Batch) -> None:
        """Finds the row whose figures the database refuses, and counts its neighbours."""
        if not (error := self._try_save(self._settle(self._tallier.tally(batch)))):
            return
        self._forget_unsaved()
        if len(batch.rows) == 1:
            rejected = {batch.rows.keys[0]: describe(error)}
            self._save(self._settle(self._tallier.tally(batch, rejected)))
            return
        first, second = batch.rows.halves()
        token = batch.token
        if token is not None:
            current = saved_token(self.appender, self.checkpoint)
            token = self.appender.extract_new_last_page_token(first.values, current)
        self._save_or_halve(Batch(first, token))
        self._save_or_halve(Batch(second, batch.token))

    def _settle(self, tally: Tally) -> Settled:
        figures = self._ledger.settle(tally.additions, tally.visits)
        writes = self._ledger.take_changes()
        return Settled(tally.keys, tally.token, tally.rejected, tally.undated, figures, writes)

    def _try_save(self, settled: Settled) -> DataError | None:
        try:
            self._save(settled)
        except DataError as error:
            if settled.keys.is_empty():
                raise
            return error
        return None

    def _save(self, settled: Settled) -> None:
        changes = self._changes(settled)
        with fence.atomic():
            self._pass_fence(**changes)
            self._claim(settled.figures)
            add_figures(settled.figures)
            for write in settled.ledger_writes:
                write()
            self._mark(settled)
        vars(self.checkpoint).update(changes, version=self.checkpoint.version + 1)
        self._since = time.monotonic()
        self._is_told_to_stop = not self._keep_going()
        logger.debug("%s saved %s", self.appender.name, changes["recent_runs"][-1])
        if settled.rejected:
            count, reason = len(settled.rejected), next(iter(settled.rejected.values()))
            logger.warning("%s set %d row(s) aside: %s", self.appender.name, count, reason)

    def _pass_fence(self, **changes: object) -> None:
        if self._lease:
            self._lease.renew(**changes)
        else:
            fence.pass_fence(self.checkpoint, **changes)

    def _changes(self, settled: Settled) -> dict[str, Any]:
        checkpoint, keys = self.checkpoint, settled.keys
        run = {
            "at": timezone.now().isoformat(),
            "rows": len(keys),
            "dead_letters": len(settled.rejected),
            "figures": sum(map(len, settled.figures.values())),
            "seconds": round(time.monotonic() - self._since, 4),
            "page_token": token_as_json(self.appender, settled.token),
        }
        counted = keys.filter(~keys.is_in(list(settled.rejected))) if settled.rejected else keys
        changes = {
            "time_zone": settings.TIME_ZONE,
            "anchors": assumptions.moved_anchors(self.appender, checkpoint.anchors, counted),
            "rows_counted": checkpoint.rows_counted + len(keys) - len(settled.rejected),
            "recent_runs": [*checkpoint.recent_runs, run][-KEPT_RUNS:],
        }
        return changes if settled.token is None else changes | {"page_token": run["page_token"]}

    def _claim(self, figures: Figures) -> None:
        if self._claimed is None:
            assumptions.check_owners(self.appender)
            self._claimed = {owner.pk for owner in assumptions.owners_of(self.appender)}
        written = {
            (scope, name) for scope in figures for name in figures[scope]["statistic_name"].unique()
        }
        assumptions.claim(self.appender, written - self._claimed)
        self._claimed |= written

    def _mark(self, settled: Settled) -> None:
        name, keys = self.checkpoint.name, settled.keys
        if self._lease:  # only a retry holds one
            dead_letters.remove(name, keys)
        dead_letters.add(name, settled.rejected)
        if self.appender.has_marks and len(keys):
            ids = marks.bitmap(keys)
            with marks.editing(name, keys) as edited:
                edited.marked |= ids
                edited.dead = (edited.dead - ids) | BitMap64(settled.rejected)
            self._clock.remember_undated(BitMap64(settled.undated))

    def _note_filtered(self, ids: BitMap64) -> None:
        with fence.atomic():
            self._pass_fence()
            with marks.editing(self.checkpoint.name, marks.series(ids)) as edited:
                edited.filtered |= ids
        self.checkpoint.version += 1

    def _forget_unsaved(self) -> None:
        self._ledger = Ledger()
        self._clock = Clock(self.checkpoint)
        self._claimed = None
        self._is_told_to_stop = False
        self._tallier = Tallier(
            self.appender,
            self._clock,
            lambda ids: marks.around(self.checkpoint.name, ids).counted,
            may_blame_code=self._lease is None,
        )
