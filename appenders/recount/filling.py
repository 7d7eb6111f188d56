"""Fills a statistic that joins an appender from the rows which that has already counted.

It happens before the next batch and in one transaction, so the statistic is absent or whole.
"""

from collections.abc import Callable

from appenders.engine import assumptions
from appenders.engine.runner import Runner
from appenders.recount.replay import Replay
from stats.storage.days import ALL_DAYS


def fill_new_statistics(runner: Runner, on_batch: Callable[[], object]) -> None:
    appender, checkpoint = runner.appender, runner.checkpoint
    if not (unfilled := appender.unfilled(checkpoint)):
        return
    replay = Replay(appender, checkpoint, ALL_DAYS, statistics=unfilled)
    replay.run(lambda share: on_batch())
    with runner.fenced(filled_statistics=appender.filled_from_history):
        replay.writer.take_changes({})()
        for key in sorted(replay.staging.filled):
            replay.writer.take_changes({key.scope: replay.staging.read(key)})()
        assumptions.claim(appender, {(key.scope, key.name) for key in replay.staging.filled})
