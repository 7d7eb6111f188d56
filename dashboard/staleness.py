"""Says which of the appenders that feed a page are not keeping it current, or had older rules."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from appenders.base import BaseAppender
from appenders.older_rules import spelled
from appenders.status import lags, older_days
from dashboard.selection import Selection

BEHIND_AFTER = timedelta(minutes=1)


@dataclass(frozen=True)
class Notice:
    level: str
    text: str
    appenders: list[str]


def notices(feeding: list[BaseAppender]) -> list[Notice]:
    now = datetime.now(UTC)
    troubled = defaultdict(list)
    oldest = now
    for lag in lags(feeding):
        if lag.state != "started":
            troubled[str(lag.state)].append(lag.name)
        elif lag.waiting_since and now - lag.waiting_since > BEHIND_AFTER:
            troubled["behind"].append(lag.name)
            oldest = min(oldest, lag.waiting_since)
    texts = {
        "error": _("These figures are out of date. An error has halted:"),
        "stopped": _("These figures may be out of date. Stopped:"),
        "behind": _("These figures are up to %(time)s behind. Still to catch up:")
        % {"time": timesince(oldest, now)},
    }
    return [
        Notice(level, text, troubled[level]) for level, text in texts.items() if troubled[level]
    ]


def older_rules_notices(feeding: list[BaseAppender], selection: Selection) -> list[Notice]:
    """Of the days shown, and of those that they are compared with."""
    periods = [selection.period, *([selection.compared] if selection.compared else [])]
    until_rebuild = _("Counted under older rules: %(days)s. A Rebuild recounts these days in:")
    for_good = _("Counted under older rules: %(days)s. Pruned days cannot be rebuilt in:")
    names = defaultdict(list)
    for older in older_days(feeding, lambda day: any(day in period for period in periods)):
        for text, days in [(until_rebuild, older.rebuildable), (for_good, older.pruned)]:
            if days:
                names[text % {"days": spelled(days)}].append(older.name)
    return [Notice("older", text, names[text]) for text in names]
