"""Counts history again, into staging."""

from bisect import bisect_right
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from datetime import date
from typing import Any

from pyroaring import BitMap64

from appenders.base import BaseAppender
from appenders.clock import Clock
from appenders.engine import dead_letters, marks
from appenders.engine.page_tokens import saved_token
from appenders.engine.paging import Batch, overlapped, pages
from appenders.engine.tallying import Tallier, Tally
from appenders.models import Checkpoint
from appenders.recount.staging import Staging
from appenders.rows import Rows
from appenders.state_appender import StateAppender
from stats.declarations import Scope, Statistic
from stats.storage.caps import Start
from stats.storage.days import ALL_DAYS, Days
from stats.storage.writer import Ledger


class Replay:
    """Replays the counted rows, less those `without`. From scratch, it replays every row.

    One that `verifies` keeps what the caps have decided, and so does one of some days only.
    """

    def __init__(
        self,
        appender: BaseAppender,
        checkpoint: Checkpoint,
        days: Days,
        *,
        verifies: bool = False,
        from_scratch: bool = False,
        without: BitMap64 | None = None,
    ) -> None:
        if from_scratch:
            checkpoint = Checkpoint(name=checkpoint.name)
        self.appender, self.checkpoint, self.from_scratch = appender, checkpoint, from_scratch
        self.days = replace(days, first=max(days.first, checkpoint.horizon_day or date.min))
        self.asked_days, self._verifies = days, verifies
        self.renews_all = not verifies and self.days == ALL_DAYS
        unfilled = [] if self.renews_all else appender.unfilled(checkpoint)
        self.statistics = [each for each in appender.declarations if each not in unfilled]
        self.ledger = Ledger(
            Start(
                known_types=lambda month: not self.renews_known_types(month),
                days=False,
                objects=not self.renews_all,
                all_objects_counted=not self.renews_all,
            )
        )
        self.staging = Staging()
        self.clock = Clock(checkpoint, stored_days=not from_scratch)
        self.token = appender.default_page_token()
        self.rejected: dict[Any, str] = {}
        self.seen, self.undated = BitMap64(), BitMap64()
        self.row_count = 0
        self._wanted = marks.unpack(marks.chunks(checkpoint.name)).counted - (without or BitMap64())

    @property
    def vanished(self) -> int:
        """How many counted rows history no longer holds."""
        return 0 if self.from_scratch else len(self._wanted - self.seen)

    @property
    def dead(self) -> BitMap64:
        """The ids of the rejected rows. Without marks, a row's key is no id."""
        return BitMap64(self.rejected if self.appender.has_marks else ())

    def renews_known_types(self, month: date) -> bool:
        """An object's states reach into other months, and chosen days are compared by type."""
        if self._verifies or self.days.only is not None or isinstance(self.appender, StateAppender):
            return self.renews_all
        return self.days.hold_month(month)

    def depends_on_order(self, scope: Scope, statistic: Statistic, month: date) -> bool:
        """Whether the month is past its cap, where the order counted decides which types show."""
        if statistic.cap is None or isinstance(self.appender, StateAppender):
            return False
        return self.ledger.cap(scope, statistic).is_full(month)

    def run(self, on_batch: Callable[[float], object]) -> None:
        total = self.appender.history.count() if self.from_scratch else len(self._wanted)
        tallier = Tallier(self.appender, self.clock)
        with closing(overlapped(self._batches(), tallier.tally)) as tallies:
            for tally in tallies:
                self._stage(tally)
                on_batch(min(1, self.row_count / (total or self.checkpoint.rows_counted or 1)))

    def _stage(self, tally: Tally) -> None:
        additions = [
            added.where(self.days.cover())
            for added in tally.additions
            if added.statistic in self.statistics
        ]
        visits = [visit.filter(self.days.cover("day")) for visit in tally.visits]
        for scope, figures in self.ledger.settle(additions, visits).items():
            self.staging.add(scope, figures)
        self.token = tally.token
        self.rejected |= tally.rejected
        self.row_count += len(tally.keys)
        if self.appender.has_marks:
            self.seen |= marks.bitmap(tally.keys)
            self.undated.update(tally.undated)

    def _batches(self) -> Generator[Batch, None, None]:
        appender = self.appender
        every_page = pages(appender, appender.default_page_token())
        if self.from_scratch:
            yield from every_page
        elif appender.has_marks and self._wanted:
            for page in every_page:
                unwanted = marks.bitmap(page.rows.keys) - self._wanted
                yield Batch(page.rows.without(unwanted), page.token)
                if page.token >= self._wanted.max():
                    return
        elif not appender.has_marks and self.checkpoint.page_token is not None:
            last = saved_token(appender, self.checkpoint)
            letters = dead_letters.with_dismissed(self.checkpoint.name)
            dead = set(letters.values_list("row_key", flat=True))
            for page in every_page:
                rows = page.rows if page.token <= last else self._up_to(page.rows, last)
                yield Batch(rows.without(dead), page.token)
                if page.token >= last:
                    return

    def _up_to(self, rows: Rows, last: Any) -> Rows:
        """Without marks, the counted rows are those that the saved token has passed."""
        default = self.appender.default_page_token()
        count = bisect_right(
            range(len(rows)),
            last,
            key=lambda at: self.appender.extract_new_last_page_token(
                rows[: at + 1].values, default
            ),
        )
        return rows[:count]
