"""A metric's value over any days: None where nothing was counted, or a ratio is over zero."""

from collections.abc import Sequence
from decimal import Decimal

from appenders.clock import today
from dashboard.figures.declared import DeclaredStatistics
from dashboard.figures.metrics import Metric
from stats.queries.periods import LATEST, Period
from stats.queries.reading import Subject
from stats.queries.series import Number, Series, Sum, series


class MetricSeries:
    def __init__(
        self,
        metric: Metric,
        subject: Subject,
        sums: dict[Sum, Series],
        declared: DeclaredStatistics,
    ) -> None:
        sources = metric.sources(subject)
        self.metric = metric
        self.top = sums[metric.top]
        self.bottom = sums[metric.bottom] if metric.bottom else None
        self.today = today()
        self.is_tracked = all(key in declared.coverage for key in sources)
        #: The days that the metric is taken over.
        self.counted = Period(declared.first_counted(sources), LATEST)
        if metric.joins_histories:
            top, bottom = (declared.coverage.get(key, Period.ending(LATEST, 0)) for key in sources)
            self.counted &= bottom & Period(top.first, LATEST)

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
    return [MetricSeries(metric, subject, found, declared) for metric in metrics]


def ratio(top: Number | None, bottom: Number | None) -> Decimal | None:
    return Decimal(top) / bottom if top is not None and bottom else None
