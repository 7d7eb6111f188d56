"""A metric's value over any days: None where nothing was counted, or a ratio is over zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from appenders.clock import today
from dashboard.figures.declared import DeclaredStatistics
from dashboard.figures.metrics import Metric
from stats.queries.periods import LATEST, Period
from stats.queries.reading import Subject
from stats.queries.series import Number, Series, series


@dataclass(frozen=True)
class MetricSeries:
    metric: Metric
    top: Series
    bottom: Series | None
    #: The days that the metric is taken over.
    counted: Period
    today: date
    is_tracked: bool

    def over(self, period: Period) -> Number | None:
        if not (days := period & self.counted).days:
            return None
        top = self.top.over(days)
        # A clock that is a little ahead can put a real figure on tomorrow.
        if days.first > self.today and (self.top.is_running or not top):
            return None
        return ratio(top * self.metric.factor, self.bottom.over(days)) if self.bottom else top


def measure(
    subject: Subject, metrics: Sequence[Metric], period: Period, declared: DeclaredStatistics
) -> list[MetricSeries]:
    """Each answers for the period, and for any part of it."""
    found = series(subject, {each for metric in metrics for each in metric.sums}, period)
    return [
        MetricSeries(
            metric,
            found[metric.top],
            found[metric.bottom] if metric.bottom else None,
            _counted(subject, metric, declared),
            today(),
            all(key in declared.coverage for key in metric.sources(subject)),
        )
        for metric in metrics
    ]


def ratio(top: Number | None, bottom: Number | None) -> Decimal | None:
    return Decimal(top) / bottom if top is not None and bottom else None


def _counted(subject: Subject, metric: Metric, declared: DeclaredStatistics) -> Period:
    sources = metric.sources(subject)
    counted = Period(declared.first_counted(sources), LATEST)
    if not metric.joins_histories:
        return counted
    top, bottom = (declared.coverage.get(key, Period.ending(LATEST, 0)) for key in sources)
    return counted & bottom & Period(top.first, LATEST)
