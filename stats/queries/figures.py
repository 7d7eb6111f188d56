"""A metric's figure for each group that has any."""

from dataclasses import dataclass
from decimal import Decimal, localcontext

import numpy as np

from stats.queries.questions import Question
from stats.queries.totals import Totals
from stats.queries.vocabulary import METRICS, Metric

Figure = int | float | Decimal | None
_FOUR_PLACES = Decimal("0.0001")
_DIGITS_OF_MONEY = 60


@dataclass
class Column:
    """One key of the answer's rows, by group."""

    metric: Metric
    top: np.ndarray
    #: Where this is 0 the figure is None.
    bottom: np.ndarray | None

    def sizes(self, groups: np.ndarray) -> np.ndarray:
        """To sort by: floats, with NaN for None."""
        sizes: np.ndarray = self.top[groups].astype(float)
        if self.bottom is not None:
            bottom = self.bottom[groups].astype(float)
            sizes /= np.where(bottom == 0, np.nan, bottom)
        return sizes

    def has_figure(self) -> np.ndarray:
        has: np.ndarray = self.top != 0
        return has if self.bottom is None else has & (self.bottom != 0)

    def figures(self, groups: np.ndarray) -> list[Figure]:
        tops = self.top[groups].tolist()
        bottoms = [1] * len(tops) if self.bottom is None else self.bottom[groups].tolist()
        pairs, factor = zip(tops, bottoms, strict=True), self.metric.factor
        if self.metric.is_money:
            with localcontext(prec=_DIGITS_OF_MONEY, rounding="ROUND_HALF_UP"):
                return [(Decimal(a) / b).quantize(_FOUR_PLACES) if b else None for a, b in pairs]
        if self.metric.bottom:
            return [round(factor * top / bottom, 4) if bottom else None for top, bottom in pairs]
        return [top if is_known else None for top, is_known in pairs]


def columns_of(question: Question, totals: Totals) -> dict[str, Column]:
    """`visitors` holds each group's sightings, until the groups that matter are counted."""
    money = {
        sum_ for name in question.metrics if METRICS[name].is_money for sum_ in METRICS[name].sums
    }
    currencies = sorted({currency for name in money for currency in totals.counted[name]})
    is_unknown = totals.are_unknown()
    is_known = ~is_unknown if is_unknown.any() else None

    def sum_of(name: str, metric: str, currency: str | None) -> np.ndarray:
        if metric in question.from_counters or name == "comparable_orders":
            return totals.of_counter(name, currency)
        if name == "visitors":
            return totals.visitors.sightings.copy()
        return totals.groups.sums[name]

    columns = {}
    for name in question.metrics:
        metric = METRICS[name]
        for currency in currencies if metric.is_money else [None]:
            top = sum_of(metric.top, name, currency)
            if metric.less:
                with localcontext(prec=_DIGITS_OF_MONEY):
                    top = top - sum_of(metric.less, name, currency)
            bottom = None if name in question.from_counters else is_known
            if metric.bottom:
                bottom = sum_of(metric.bottom, name, currency)
            columns[f"{name}:{currency}" if currency else name] = Column(metric, top, bottom)
    return columns
