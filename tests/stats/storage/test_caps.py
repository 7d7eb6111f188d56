from collections import Counter, defaultdict
from datetime import date, timedelta
from unittest.mock import patch

import pytest
from django.db import transaction
from hypothesis import given
from hypothesis import strategies as st

from stats.declarations import Scope, Statistic
from stats.increments import Increments
from stats.storage.writer import Writer

pytestmark = pytest.mark.django_db
DAY = date(2026, 10, 4)
DAYS = [DAY, date(2026, 10, 31), date(2026, 11, 1), date(2025, 10, 4)]


def counted(statistic, *batches):
    """Each batch has a new writer, so the cap's state must come back from the database."""
    totals = Counter()
    for batch in batches:
        increments, writer = Increments([statistic]), Writer([statistic])
        for day, record_type in batch:
            increments.add(day, statistic.name, record_type)
        for rows in writer.prepare(increments.additions()).values():
            for row in rows.iter_rows(named=True):
                totals[row["statistic_date"], row["record_type"]] += row["record_value"]
        writer.take_changes({})()
    return totals


def test_a_day_admits_a_hundred_and_the_next_day_more():
    popular = [(DAY, f"t{n}") for n in range(101) for _ in range(20)]
    tomorrow = DAY + timedelta(days=1)
    totals = counted(Statistic("s", cap=0), popular, [(tomorrow, "t100")] * 20)
    assert (totals[DAY, "t99"], totals[DAY, "t100"], totals[tomorrow, "t100"]) == (1, 0, 1)


def test_a_day_tracks_ten_thousand_candidates():
    rare = [(DAY, f"t{n}") for n in range(10_000)]
    totals = counted(Statistic("s", cap=0), rare, [(DAY, "untracked")] * 30 + [(DAY, "t0")] * 19)
    assert totals == {(DAY, "t0"): 1, (DAY, "OTHER"): 10_048}


def test_junk_fills_the_cap_for_its_own_month_only():
    junk, november = [(DAY, f"/order/{n}") for n in range(5)], date(2026, 11, 1)
    pages = [(day, "/sale") for day in (DAY, november) for _ in range(19)]
    totals = counted(Statistic("s", cap=5), junk, pages)
    assert (totals[DAY, "OTHER"], totals[november, "/sale"]) == (19, 19)


def test_long_types_that_are_cut_alike_take_one_place():
    batches = [[(DAY, "x" * 191 + ending)] for ending in "ab"]
    totals = counted(Statistic("s", cap=2), *batches, [(DAY, "short")])
    assert totals == {(DAY, "x" * 191): 2, (DAY, "short"): 1}


def test_always_known_types_take_no_place():
    statistic = Statistic("s", cap=1, scopes=(Scope.SITE,), always_known=lambda: ["DIRECT"])
    totals = counted(statistic, [(DAY, name) for name in ("DIRECT", "OTHER", "a", "b", "DIRECT")])
    assert totals == {(DAY, "DIRECT"): 2, (DAY, "a"): 1, (DAY, "OTHER"): 2}


@given(
    st.lists(
        st.tuples(st.sampled_from(DAYS), st.sampled_from("abcdefgh")),
        min_size=20,
        max_size=60,
    ),
    st.integers(4, 60),
)
def test_any_batches_give_what_the_rule_gives_one_sighting_at_a_time(sightings, size):
    months, seen, admitted, expected = defaultdict(set), defaultdict(Counter), Counter(), Counter()
    for day, name in sightings:
        known = months[day.year, day.month]
        if len(known) < 2:
            known.add(name)
        elif name not in known and admitted[day] < 2 and (name in seen[day] or len(seen[day]) < 4):
            seen[day][name] += 1
            if seen[day][name] == 3:
                known.add(name)
                admitted[day] += 1
        expected[day, name if name in known else "OTHER"] += 1
    batches = [sightings[at : at + size] for at in range(0, len(sightings), size)]
    small = {"SIGHTINGS_TO_ADMIT": 3, "CANDIDATES_A_DAY": 4, "ADMISSIONS_A_DAY": 2}
    with transaction.atomic(), patch.multiple("stats.storage.caps", **small):
        assert counted(Statistic("s", cap=2), *batches) == expected
        transaction.set_rollback(True)
