"""Ranges of days, and their division into days, weeks or months."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from typing import Literal

Grain = Literal["day", "week", "month"]
DAY = timedelta(days=1)
EARLIEST, LATEST = date(1900, 1, 1), date(2199, 12, 31)


@dataclass(frozen=True)
class Period:
    """The days from `first` to `last`, both included."""

    first: date
    last: date

    @classmethod
    def ending(cls, last: date, days: int) -> "Period":
        return cls(last - (days - 1) * DAY, last)

    @property
    def days(self) -> int:
        return max(0, (self.last - self.first).days + 1)

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def dates(self) -> list[date]:
        return [self.first + offset * DAY for offset in range(self.days)]

    def split(self, grain: Grain) -> list["Period"]:
        """Calendar days, weeks from Monday, or months. The first and last may be cut short."""
        opens: Callable[[date], bool] = {
            "day": lambda day: True,
            "week": lambda day: day.weekday() == 0,
            "month": lambda day: day.day == 1,
        }[grain]
        starts = [self.first, *filter(opens, self.dates()[1:]), self.last + DAY]
        return [Period(start, following - DAY) for start, following in pairwise(starts)]

    def shifted(self, days: int) -> "Period":
        return Period(self.first + days * DAY, self.last + days * DAY)

    def year_before(self) -> "Period":
        """Neighbours stay neighbours: 29 February has no days, or joins the 28th."""
        return Period(_year_before(self.first), _year_before(self.last + DAY) - DAY)


def _year_before(day: date) -> date:
    return date(day.year - 1, day.month, 1) + (day.day - 1) * DAY
