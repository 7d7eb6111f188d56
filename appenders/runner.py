"""Counts an appender's new rows: read, drop marked rows, add up, and save in one transaction."""

import logging
import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any

import polars as pl
from django.conf import settings
from django.db import DataError
from django.utils import timezone
from pyroaring import BitMap64

from appenders import dead_letters, fence, late_rows, marks, world
from appenders.base import BaseAppender
from appenders.clock import Clock
from appenders.errors import describe
from appenders.models import Checkpoint
from appenders.page_tokens import saved_token, token_as_json
from appenders.reading import Batch, overlapped, pages, rows_with_keys
from appenders.tallying import Tallier, Tally
from stats.ledger import Figures, Ledger, add_figures

KEPT_RUNS = 20
logger = logging.getLogger(__name__)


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
        with closing(overlapped(self._unmarked_pages(), self._tallier.tally)) as tallies:
            refused = next((tally for tally in tallies if self._try_save(tally)), None)
        if refused is not None:
            self._forget_unsaved()
            self._save_or_halve(refused.batch)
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
        if not (error := self._try_save(self._tallier.tally(batch))):
            return
        self._forget_unsaved()
        if len(batch.rows) == 1:
            self._save(self._tallier.tally(batch, {batch.rows.keys[0]: describe(error)}))
            return
        first, second = batch.rows.halves()
        token = batch.token
        if token is not None:
            current = saved_token(self.appender, self.checkpoint)
            token = self.appender.extract_new_last_page_token(first.values, current)
        self._save_or_halve(Batch(first, token))
        self._save_or_halve(Batch(second, batch.token))

    def _try_save(self, tally: Tally) -> DataError | None:
        try:
            self._save(tally)
        except DataError as error:
            if not tally.batch.rows:
                raise
            return error
        return None

    def _save(self, tally: Tally) -> None:
        figures = self._ledger.settle(tally.additions, tally.visits)
        changes = self._changes(tally, figures)
        with fence.atomic():
            self._pass_fence(**changes)
            self._claim(figures)
            add_figures(figures)
            self._ledger.save()
            self._mark(tally)
        vars(self.checkpoint).update(changes, version=self.checkpoint.version + 1)
        self._since = time.monotonic()
        self._is_told_to_stop = not self._keep_going()
        logger.debug("%s saved %s", self.appender.name, changes["recent_runs"][-1])
        if tally.rejected:
            count, reason = len(tally.rejected), next(iter(tally.rejected.values()))
            logger.warning("%s set %d row(s) aside: %s", self.appender.name, count, reason)

    def _pass_fence(self, **changes: object) -> None:
        if self._lease:
            self._lease.renew(**changes)
        else:
            fence.pass_fence(self.checkpoint, **changes)

    def _changes(self, tally: Tally, figures: Figures) -> dict[str, Any]:
        checkpoint, batch = self.checkpoint, tally.batch
        run = {
            "at": timezone.now().isoformat(),
            "rows": len(batch.rows),
            "dead_letters": len(tally.rejected),
            "figures": sum(map(len, figures.values())),
            "seconds": round(time.monotonic() - self._since, 4),
            "page_token": token_as_json(self.appender, batch.token),
        }
        changes = {
            "time_zone": settings.TIME_ZONE,
            "anchors": world.moved_anchors(self.appender, checkpoint.anchors, batch.rows.keys),
            "rows_counted": checkpoint.rows_counted + len(batch.rows) - len(tally.rejected),
            "recent_runs": [*checkpoint.recent_runs, run][-KEPT_RUNS:],
        }
        return changes if batch.token is None else changes | {"page_token": run["page_token"]}

    def _claim(self, figures: Figures) -> None:
        if self._claimed is None:
            world.check_owners(self.appender)
            self._claimed = {owner.pk for owner in world.owners_of(self.appender)}
        written = {
            (scope, name) for scope in figures for name in figures[scope]["statistic_name"].unique()
        }
        world.claim(self.appender, written - self._claimed)
        self._claimed |= written

    def _mark(self, tally: Tally) -> None:
        name, keys = self.checkpoint.name, tally.batch.rows.keys
        if self._lease:  # only a retry holds one
            dead_letters.remove(name, keys)
        dead_letters.add(name, tally.rejected)
        if self.appender.has_marks and len(keys):
            ids = marks.bitmap(keys)
            with marks.editing(name, keys) as edited:
                edited.marked |= ids
                edited.dead = (edited.dead - ids) | BitMap64(tally.rejected)
            self._clock.remember_undated(BitMap64(tally.undated))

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
