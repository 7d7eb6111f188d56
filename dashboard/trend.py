"""A page's cards, and the chart of the one that is chosen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from appenders.clock import today
from dashboard import formats
from dashboard.metrics import Metric, Reading, measure
from dashboard.question import Question
from stats.queries.periods import Period
from stats.queries.reading import Subject, scope_of
from stats.queries.series import Number

_SPARKLINE_POINTS = 120
_EXPORTED_UNITS = {"ms": " (ms)", "percent": " (%)"}


@dataclass(frozen=True)
class Card:
    metric: Metric
    now: Reading
    before: Reading | None
    is_tracked: bool

    def written(self, value: Number | None) -> str:
        return formats.figure(value, self.metric.unit, self.metric.currency)

    @property
    def value(self) -> str:
        return self.written(self.now.total) if self.is_tracked else _("not tracked")

    @property
    def earlier_value(self) -> str:
        total = self.before.total if self.before and self.is_tracked else None
        return "" if total is None else self.written(total)

    @property
    def change(self) -> formats.Change | None:
        return formats.change(self.now.total, self.before.total) if self.before else None

    @property
    def sparkline(self) -> str:
        """Points in a box of 100 by 100."""
        values = self.now.values[:: len(self.now.values) // _SPARKLINE_POINTS + 1]
        points = {x: float(y) for x, y in enumerate(values) if y is not None}
        if len(points) < 2 or not self.is_tracked:
            return ""
        low, high = min(0, *points.values()), max(0, *points.values())
        return " ".join(
            f"{x / (len(values) - 1) * 100:.1f},{100 - (y - low) / (high - low or 1) * 100:.0f}"
            for x, y in points.items()
        )


class Trend:
    def __init__(self, subject: Subject, metrics: Sequence[Metric], question: Question) -> None:
        selection = question.selection
        self._grain = selection.grain
        self._buckets = selection.buckets
        self._earlier = [selection.earlier(b) for b in self._buckets] if selection.compared else []
        now = measure(subject, metrics, self._buckets)
        before = measure(subject, metrics, self._earlier) if self._earlier else [None] * len(now)
        tracked = {
            name for scope, name in question.inventory.coverage if scope == scope_of(subject)
        }
        self.cards = [
            Card(metric, reading, earlier, {each.statistic for each in metric.sums} <= tracked)
            for metric, reading, earlier in zip(metrics, now, before, strict=True)
        ]
        usual = next((card for card in self.cards if card.is_tracked), self.cards[0])
        asked = (card for card in self.cards if card.metric.key == question.asked["metric"])
        self.charted = next(asked, usual)

    def chart(self) -> dict[str, Any]:
        """What the chart's script draws, and the chart's table lists."""
        card, unit = self.charted, self.charted.metric.unit
        ticks = "yMMM" if self._grain == "month" else "MMMd"
        return {
            "now": self._points(self._buckets, card.now),
            "before": self._points(self._earlier, card.before) if card.before else [],
            "ticks": [formats.day(bucket.first, ticks) for bucket in self._buckets],
            "unfinished": next((i for i, b in enumerate(self._buckets) if today() in b), None),
            "suffix": {"percent": "%", "ms": _("%(seconds)s s") % {"seconds": ""}}.get(unit, ""),
            "isWhole": unit == "count",
            "separators": formats.separators(),
        }

    def exported(self) -> Iterator[Sequence[object]]:
        card = self.charted
        label = f"{card.metric.label}{_EXPORTED_UNITS.get(card.metric.unit, '')}"
        headings = ["from", "to", label]
        halves = [_cells(self._buckets, card.now)]
        if card.before:
            headings += ["compared_from", "compared_to", f"{label} (compared)"]
            halves.append(_cells(self._earlier, card.before))
        yield headings
        for parts in zip(*halves, strict=True):
            yield [cell for part in parts for cell in part]

    def _points(self, buckets: list[Period], reading: Reading) -> list[dict[str, Any]]:
        scale = 1000 if self.charted.metric.unit == "ms" else 1
        return [
            {
                "days": formats.days(bucket),
                "text": self.charted.written(value if bucket.days else None),
                "y": float(value) / scale if value is not None and bucket.days else None,
            }
            for bucket, value in zip(buckets, reading.values, strict=True)
        ]


def _cells(buckets: list[Period], reading: Reading) -> list[tuple[object, ...]]:
    return [
        (bucket.first, bucket.last, value and round(value, 4)) if bucket.days else ("", "", "")
        for bucket, value in zip(buckets, reading.values, strict=True)
    ]
