from datetime import date

import pytest
import time_machine
from django.http import QueryDict
from hypothesis import given
from hypothesis import strategies as st

from dashboard.selection import Selection, parameters
from stats.queries.periods import Period


def selected(query):
    return Selection.of(parameters(QueryDict(query)), None)


@given(
    st.dates(date(2023, 1, 1), date(2025, 12, 31)),
    st.integers(1, 800),
    st.sampled_from(["day", "week", "month"]),
    st.sampled_from(["previous", "year"]),
)
def test_buckets_and_their_comparisons_hold_each_day_once(last, days, grain, comparison):
    selection = Selection(Period.ending(last, days), "", grain, comparison)
    assert [d for bucket in selection.buckets for d in bucket.dates()] == selection.period.dates()
    earlier = [day for bucket in selection.buckets for day in selection.earlier(bucket).dates()]
    assert earlier == selection.earlier(selection.period).dates()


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
