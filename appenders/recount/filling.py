"""Fills a statistic that joins an appender from the rows which that has already counted.

It happens before the next batch and in one transaction, so the statistic is absent or whole.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from appenders.base import BaseAppender
from appenders.engine import assumptions
from appenders.models import Checkpoint
from appenders.recount.replay import Replay
from stats.storage.days import ALL_DAYS
from stats.storage.unsaved import Write
from stats.storage.writer import add_figures


@contextmanager
def recounted(
    appender: BaseAppender, checkpoint: Checkpoint, on_batch: Callable[[], object]
) -> Iterator[Write]:
    """Replays the counted rows, and gives what writes the unfilled statistics' figures."""
    replay = Replay(appender, checkpoint, ALL_DAYS)
    replay.statistics = appender.unfilled(checkpoint)

    def write() -> None:
        keys = {(scope, each.name) for each in replay.statistics for scope in each.scopes}
        for scope, name in sorted(keys):
            for month in sorted(replay.staging.months(scope, name)):
                add_figures({scope: replay.staging.read((scope, name, month))})
        for statistic in replay.statistics:
            for scope in statistic.scopes if statistic.cap is not None else ():
                replay.ledger.cap(scope, statistic).take_changes()()
        assumptions.claim(appender, (key for key in keys if replay.staging.months(*key)))

    with closing(replay.staging):
        replay.run(lambda share: on_batch())
        yield write
