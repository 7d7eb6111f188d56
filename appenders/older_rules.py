"""The days that an appender counted under an older `rules_version`, until their Rebuild.

The checkpoint holds the version of its last batch. When the code's differs, every day that has
figures is such a day, and the next change of the checkpoint writes them down.
"""

from collections.abc import Callable, Collection
from datetime import date
from itertools import groupby

from appenders.base import BaseAppender
from appenders.models import Checkpoint
from stats.queries.coverage import days_with_figures

_SPELLED_RUNS = 4


def days(appender: BaseAppender, checkpoint: Checkpoint) -> frozenset[date]:
    noted = frozenset(map(date.fromisoformat, checkpoint.older_rules_days))
    if checkpoint.rules_version == appender.rules_version:
        return noted
    return noted | days_with_figures(appender.statistic_keys)


def changes(
    appender: BaseAppender,
    checkpoint: Checkpoint,
    is_recounted: Callable[[date], bool] = lambda day: False,
) -> dict[str, object]:
    """What to save with the first figures of today's rules. Ask before writing those."""
    left = sorted(day.isoformat() for day in days(appender, checkpoint) if not is_recounted(day))
    return {"rules_version": appender.rules_version, "older_rules_days": left}


def pruned(older: Collection[date], checkpoint: Checkpoint) -> frozenset[date]:
    """Those of the days that no Rebuild can recount."""
    return frozenset(day for day in older if day < (checkpoint.horizon_day or date.min))


def notes(name: str, rebuildable: Collection[date], lost: Collection[date]) -> list[str]:
    """The label, as the commands print it."""
    cures = [
        (rebuildable, f"`appender rebuild {name}` recounts them"),
        (lost, "they were pruned, so they cannot be rebuilt"),
    ]
    return [
        f"{len(some)} day(s) were counted under older rules ({spelled(some)}): {cure}."
        for some, cure in cures
        if some
    ]


def spelled(some: Collection[date]) -> str:
    """As `2026-03-01..2026-03-09, 2026-03-14`, with the middle of a long list left out."""
    numbered = enumerate(sorted(some))
    runs = [
        [day for _, day in run]
        for _, run in groupby(numbered, lambda each: each[1].toordinal() - each[0])
    ]
    texts = [f"{run[0]}..{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    if len(texts) > _SPELLED_RUNS:
        texts[_SPELLED_RUNS - 2 : -1] = ["..."]
    return ", ".join(texts)
