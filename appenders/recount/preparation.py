"""The slow work of a Rebuild or an undo, which changes no statistic."""

from collections.abc import Callable
from contextlib import ExitStack, closing

from appenders.engine import assumptions, fence
from appenders.errors import Refusal
from appenders.recount.comparison import Comparison, comparisons_of
from appenders.recount.replay import Replay
from appenders.recount.staging import Staging

Progress = Callable[[float], object]


class Preparation:
    """Keeps the leases alive while it works. Its temporary files last as long as the stack."""

    def __init__(self, leases: list[fence.Lease], stack: ExitStack) -> None:
        self._leases, self._stack = leases, stack

    def keep_alive(self) -> None:
        for lease in self._leases:
            lease.renew()

    def run(self, replay: Replay, on_progress: Progress = lambda share: None) -> None:
        def after_batch(share: float) -> None:
            with fence.atomic():
                self.keep_alive()
                for store in replay.writer.stores:
                    for write in store.take_early_changes():
                        write()
            on_progress(share)

        self._stack.callback(replay.staging.close)
        if not replay.from_scratch:
            assumptions.check_owners(replay.appender)
            assumptions.check_history(replay.appender, replay.checkpoint)
        replay.run(after_batch)
        if replay.vanished:
            raise Refusal(vanished_rows(replay))

    def compare(self, replay: Replay) -> tuple[int, list[Comparison]]:
        """How many figures differ, and the comparisons that can repair them."""
        comparisons = comparisons_of(replay, self._stack.enter_context(closing(Staging())))
        differences = 0
        for comparison in comparisons:
            others = sum(1 for _ in comparison.differences(self.keep_alive))
            differences += others + comparison.corrections
        return differences, comparisons


def vanished_rows(replay: Replay) -> str:
    return (
        f"{replay.vanished} row(s) that {replay.appender.name} counted are no longer in history. "
        "Restore them, or count only what is there now with "
        f"`appender rebuild {replay.appender.name} --from-scratch`."
    )
