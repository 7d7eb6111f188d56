from datetime import date

import pytest
import time_machine
from django.http import QueryDict
from hypothesis import given
from hypothesis import strategies as st

from dashboard.figures.selection import Selection
from dashboard.widgets.page_query import parameters
from stats.queries.periods import DAY, Period, month_start


def selected(query):
    return Selection.of(parameters(QueryDict(query)), None)


def days(text):
    return Period(*map(date.fromisoformat, text.split()))


@given(
    st.dates(date(2023, 1, 1), date(2025, 12, 31)),
    st.integers(1, 800),
    st.sampled_from(["day", "week", "month"]),
)
def test_buckets_hold_each_day_once(last, length, grain):
    selection = Selection(Period.ending(last, length), "", grain, "none")
    assert [d for bucket in selection.buckets for d in bucket.dates()] == selection.period.dates()


@pytest.mark.parametrize(
    ("now", "query", "part", "earlier"),
    [
        ("2027-01-04", "range=last-month", "2026-12-01 2026-12-31", "2026-11-01 2026-11-30"),
        ("2024-04-04", "range=last-month", "2024-03-01 2024-03-31", "2024-02-01 2024-02-29"),
        ("2027-01-04", "range=month", "2027-01-01 2027-01-03", "2026-12-01 2026-12-03"),
        ("2027-01-04", "range=year", "2027-01-01 2027-01-03", "2026-01-01 2026-01-03"),
        ("2026-03-31", "range=month", "2026-03-01 2026-03-28", "2026-02-01 2026-02-28"),
        ("2026-10-07", "range=7d", "2026-10-01 2026-10-06", "2026-09-24 2026-09-29"),
        ("2025-03-01", "range=yesterday&compare=year", "2025-02-28 " * 2, "2024-02-28 " * 2),
    ],
)
def test_a_preset_compares_its_finished_days(now, query, part, earlier):
    with time_machine.travel(f"{now} 08:00 +0000"):
        assert selected(query).comparable == (days(part), days(earlier))


@pytest.mark.parametrize(
    ("asked", "earlier"),
    [
        ("2026-02-01 2026-02-28", "2026-01-01 2026-01-31"),
        ("2026-04-01 2026-06-30", "2026-01-01 2026-03-31"),
        ("2025-01-01 2025-12-31", "2024-01-01 2024-12-31"),
        ("2026-10-01 2026-10-10", "2026-09-01 2026-09-09"),
        ("2026-10-01 2026-10-31", "2026-09-01 2026-09-09"),
        ("2026-10-01 2026-12-31", "2026-07-01 2026-07-09"),
        ("2026-01-01 2026-10-10", "2025-01-01 2025-10-09"),
        ("2026-09-01 2026-09-10", "2026-08-22 2026-08-31"),
        ("2026-10-08 2026-10-14", "2026-10-01 2026-10-02"),
    ],
)
def test_typed_days_that_are_a_calendar_unit_compare_as_one(asked, earlier):
    assert selected("from={}&to={}".format(*asked.split())).compared == days(earlier)


@pytest.mark.parametrize(
    "query", ["range=today", "from=2026-11-01&to=2026-11-30", "from=2024-02-29&to=2024-02-29"]
)
def test_today_the_future_and_a_leap_day_have_no_match_a_year_before(query):
    assert selected(f"{query}&compare=year").comparable is None


_DAYS = st.dates(date(2023, 12, 1), date(2027, 3, 31))
_MONTHS = st.builds(
    lambda day, n: Period(month_start(day), month_start(day, n) - DAY), _DAYS, st.integers(1, 12)
)


@given(
    st.builds(Period.ending, _DAYS, st.integers(1, 400)) | _MONTHS,
    _DAYS,
    st.sampled_from(["previous", "year"]),
)
def test_only_finished_and_counted_days_are_compared(period, first_counted, comparison):
    selection = Selection(period, "", "day", comparison, first_counted=first_counted)
    if selection.comparable:
        part, earlier = selection.comparable
        assert period.first <= part.first <= part.last <= min(period.last, date(2026, 10, 9))
        assert first_counted <= earlier.first <= earlier.last < part.last
        assert abs(part.days - earlier.days) <= (4 if selection.months else comparison == "year")


def test_february_is_compared_with_the_whole_of_a_leap_february():
    compared = selected("from=2025-02-01&to=2025-02-28&compare=year").compared
    assert compared == Period(date(2024, 2, 1), date(2024, 2, 29))


@pytest.mark.parametrize(
    ("preset", "first", "last"),
    [
        ("yesterday", date(2026, 10, 9), date(2026, 10, 9)),
        ("30d", date(2026, 9, 11), date(2026, 10, 10)),
        ("month", date(2026, 10, 1), date(2026, 10, 10)),
        ("last-month", date(2026, 9, 1), date(2026, 9, 30)),
        ("year", date(2026, 1, 1), date(2026, 10, 10)),
    ],
)
def test_a_preset_names_its_days(preset, first, last):
    assert selected(f"range={preset}").period == Period(first, last)


def test_today_is_the_day_of_the_sites_time_zone(settings):
    with time_machine.travel("2026-10-10 20:00 +0000"):
        settings.TIME_ZONE = "Asia/Ho_Chi_Minh"
        assert selected("range=today").period.first == date(2026, 10, 11)


@given(st.builds(Period.ending, _DAYS, st.integers(1, 92)) | _MONTHS, st.sampled_from([1, -1]))
def test_a_step_and_a_step_back_return_to_the_same_unit(period, steps):
    selection = Selection(period, "", "day", "previous")
    returned = selection.stepped(steps).stepped(-steps)
    assert (returned.period.first, returned.months) == (period.first, selection.months)
    assert returned.comparable == selection.comparable
