"""A cap on objects with a state: what is taken back leaves the type that it was counted under."""

from collections import Counter
from datetime import date
from unittest.mock import patch

import polars as pl
import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from appenders import Scope, Statistic
from tests.appenders.models import Subscription
from tests.appenders.own_appenders import Subscriptions
from tests.counting import all_time, command, count_all, figures

DAYS = [date(2026, 10, 4), date(2026, 10, 5), date(2026, 11, 1)]
NAME = "ezyrating_statistic_subscribers"


class ByState(Subscriptions):
    statistics = [Statistic("subscribers", cap=1, scopes=(Scope.SITE,))]


class ByColumn(ByState):
    def add_rows(self, rows, increments):
        increments.add_rows(rows.filter("is_active"), "subscribers", pl.col("plan"))


def change(customer, plan, day, is_active=True):
    Subscription.objects.create(customer=customer, plan=plan, changed_on=day, is_active=is_active)


@pytest.mark.parametrize("appender", [ByState, ByColumn])
@pytest.mark.parametrize("batch_size", [7, None])
def test_twenty_objects_that_come_and_go_leave_nothing(use, settings, appender, batch_size):
    settings.DAYTALLY_BATCH_SIZE = batch_size
    use(appender)
    change("first", "known", DAYS[0])
    for day, is_active in [(DAYS[0], True), (DAYS[1], True), (DAYS[2], False)]:
        for number in range(20):
            change(f"c{number}", "rare", day, is_active)
    count_all()
    expected = {
        "2026-10-04 / subscribers / known": 1,
        "2026-10-04 / subscribers / OTHER": 19,
        "2026-10-04 / subscribers / rare": 1,
        "2026-11-01 / subscribers / OTHER": -19,
        "2026-11-01 / subscribers / rare": -1,
    }
    assert figures() == expected
    for days in (["--from", DAYS[2]], []):
        command("appender", "rebuild", "subscription", "--noinput", *days)
        assert figures() == expected
        command("appender", "verify", "subscription")


def test_the_caps_columns_take_no_name_that_a_model_may_have(use):
    class ByRegion(ByState):
        def normalize(self, rows):
            return rows.with_columns(state_id=7, state_key=pl.lit("TX"))

        def add_worth(self, state, worth):
            worth.add("subscribers", f"{state.state_key} {state.state_id}")

    use(ByRegion)
    change("a", "free", DAYS[0])
    count_all()
    assert figures() == {"2026-10-04 / subscribers / TX 7": 1}


@settings(max_examples=25)
@given(
    st.sampled_from([ByState, ByColumn]),
    st.lists(
        st.tuples(
            st.sampled_from("abcde"), st.sampled_from("xyz"), st.sampled_from(DAYS), st.booleans()
        ),
        min_size=8,
        max_size=24,
    ),
    st.integers(2, 9),
)
def test_any_batches_give_what_the_rule_gives_one_object_at_a_time(
    use, settings, appender, rows, size
):
    known, seen, counted_as = {10: set(), 11: set()}, Counter(), {}
    for customer, plan, day, is_active in rows:
        if is_active and (customer, plan) not in counted_as:
            seen[day, plan] += 1
            if not known[day.month] or seen[day, plan] == 2:
                known[day.month].add(plan)
            counted_as[customer, plan] = plan if plan in known[day.month] else "OTHER"
    expected, holds = Counter(), {}
    for customer, plan, day, is_active in sorted(rows, key=lambda row: row[2]):
        if before := holds.pop(customer, None):
            expected[f"{day} / subscribers / {before}"] -= 1
        if is_active:
            holds[customer] = counted_as[customer, plan]
            expected[f"{day} / subscribers / {holds[customer]}"] += 1

    settings.DAYTALLY_BATCH_SIZE = size
    use(appender)
    with transaction.atomic(), patch("stats.storage.caps.SIGHTINGS_TO_ADMIT", 2):
        for row in rows:
            change(*row)
        count_all()
        assert figures() == {key: value for key, value in expected.items() if value}
        assert all_time() == {(NAME, plan): n for plan, n in Counter(holds.values()).items()}
        command("appender", "verify", "subscription")
        transaction.set_rollback(True)
