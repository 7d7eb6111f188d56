"""A question's sums for each group, from facts and from counters."""

from datetime import date
from functools import cached_property

import numpy as np

from stats.queries.counters import DailySums, comparable_days
from stats.queries.facts.axes import axis_of
from stats.queries.facts.groups import Groups
from stats.queries.facts.listing import Listing
from stats.queries.facts.scan import Scan
from stats.queries.questions import Question
from stats.queries.series import Number
from stats.queries.vocabulary import COUNTERS, METRICS, OF_ACTIONS, OF_VISITS, Level


def counted_sums(question: Question) -> set[str]:
    """Those to take from the daily tables."""
    names = {name for metric in question.from_counters for name in METRICS[metric].sums}
    return names | (_other_sums(question) & COUNTERS.keys()) - OF_ACTIONS


def _other_sums(question: Question) -> set[str]:
    return {
        name
        for metric in {*question.metrics} - question.from_counters
        for name in METRICS[metric].sums
    }


class Totals:
    """Without a listing, the counters answer all."""

    def __init__(self, question: Question, counted: DailySums, listing: Listing | None) -> None:
        self._question, self.counted, self._listing = question, counted, listing
        unknown = listing.unknown_days(question.period) if listing else []
        found = {day for types in counted.values() for days in types.values() for day in days}
        days = self._asked(found.union(unknown, listing.days if listing else ()))
        self._days = {day: place for place, day in enumerate(days)}
        self.unknown_days = [day for day in unknown if day in self._days]
        dictionaries = listing.dictionaries if listing else {}
        axes = {
            name: axis_of(name, question, days, dictionaries)
            for name in {*question.by, *question.finer}
        }
        self.groups = Groups([axes[name] for name in question.by])
        if listing:
            self._scan_facts(Scan(question, axes, self.groups), listing)

    def of_counter(self, name: str, currency: str | None) -> np.ndarray:
        """As Python's own numbers, which are exact at any size."""
        days = self._comparable if name == "comparable_orders" else self._days
        by_day: list[Number] = [0] * len(self._days)
        for record_type, values in self.counted[name].items():
            for day in values.keys() & days if currency in (None, record_type) else ():
                by_day[days[day]] += values[day]
        sums = np.zeros(self.groups.size, object)
        np.add.at(sums, self._day_groups, np.array(by_day, object))
        return sums

    def are_unknown(self) -> np.ndarray:
        """The groups that have days without facts, and none with."""
        is_unknown = np.zeros(self.groups.size, bool)
        if self.unknown_days and self._question.from_counters and self._listing:
            for days, state in [(self.unknown_days, True), (self._listing.days, False)]:
                is_unknown[
                    [self._day_groups[self._days[day]] for day in days if day in self._days]
                ] = state
        return is_unknown

    def _scan_facts(self, scan: Scan, listing: Listing) -> None:
        wanted = _other_sums(self._question)
        self.visitors = scan.run(listing, self._days, wanted & (OF_VISITS | OF_ACTIONS))
        if "comparable_visitors" in wanted:
            visitors = self.visitors
            if (
                "visitors" not in wanted
                or (listing.days.keys() & self._days) - self._comparable.keys()
            ):
                visitors = scan.run(listing, self._comparable, {"visitors"})
            seen = np.flatnonzero(visitors.sightings)
            self.groups.sums["comparable_visitors"][seen] = visitors.count(seen)

    def _asked(self, found: set[date]) -> list[date]:
        """Newest first, since those pieces are the ones that a batch may replace meanwhile."""
        question = self._question
        first, last = question.period.first, question.period.last
        days = sorted([day for day in found if first <= day <= last], reverse=True)
        if question.periods is not None:
            asked = {day for period in question.periods for day in period.dates()}
            days = [day for day in days if day in asked]
        for name in question.at(Level.DAY, question.where):
            axis = axis_of(name, question, days, {})
            is_met = axis.matches(question.where[name])
            codes = axis.codes({"day": np.arange(len(days))}.__getitem__)
            days = [day for day, code in zip(days, codes, strict=True) if is_met[code]]
        return days

    @cached_property
    def _day_groups(self) -> np.ndarray:
        count = len(self._days)
        return self.groups.of({"day": np.arange(count)}.__getitem__, count)

    @cached_property
    def _comparable(self) -> dict[date, int]:
        period = comparable_days()
        unknown = set(self.unknown_days)
        return {day: at for day, at in self._days.items() if day in period and day not in unknown}
