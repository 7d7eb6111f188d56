"""For any history, batch size and commit order, with caps and threads, a naive recount agrees."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random
from threading import current_thread
from zoneinfo import ZoneInfo

import pytest
from django.apps import apps
from django.test import override_settings
from hypothesis import example, given, settings
from hypothesis import strategies as st

from appenders.builtin.item_action import ItemActionAppender
from appenders.builtin.user_action import UserActionAppender
from appenders.models import DeadLetter
from appenders.scheduling.scheduler import tick
from tests.appenders.naive import AGENTS, QUERIES, REFERRERS, Recount
from tests.counting import all_time, command, figures, insert, sums_of_days

START = datetime(2026, 10, 30, 17, tzinfo=UTC)
STATUS = ["PAID", "PAID", "PAID", "UNPAID", "REFUNDED", "CANCELLED", "ON_HOLD"]
COLUMNS = {
    "actions": {
        "action_type": ["PAGE_VIEW", "PAGE_VIEW", "ENGAGED_VIEW", "CLICK", None],
        "user_id": [None, 0, 1, 2],
        "ip_address": [None, "203.0.113.1", "2001:db8::1"],
        "user_agent": list(AGENTS),
        "url": [f"https://example.com/{end}" for end in ["", "é", *QUERIES]],
        "referrer": list(REFERRERS),
        "item_type": ["product"],
        "item_id": [None, 1, 2],
        "action_time": [-1, 0, 500],
        "scroll_depth": [-1, 0, 70, 101],
    },
    "orders": {
        "order_id": ["a", "a", "A", "b", None],
        "cart_id": [None, None, "c"],
        "payment_status": STATUS,
        "currency": ["USD", "USD", "EUR", None],
        "amount": ["0", "19.99", "0.1", "-5", None],
        "refunded_amount": [None, "0.0001", "30"],
    },
    "order-items": {
        "order_item_id": [1, 1, 2, 0],
        "product_id": [1, 2, None],
        "quantity": [1, 3, -2],
        "refunded_quantity": [None, 1],
        "payment_status": STATUS,
    },
    "carts": {
        "cart_id": ["a", "a", "b", None],
        "action": ["ADD", "ADD", "CHECKOUT", "CLEAR", "REMOVE", "WISH"],
    },
    "ratings": {
        "rating_id": [1, 1, 2, None],
        "item_type": ["product"],
        "item_id": [1, 2, None],
        "stars": [1, 5, 9],
        "status": [None, "ACTIVE", "PENDING", "HIDDEN", "DELETED", "MAYBE"],
    },
    "post-views": {"term_ids": ["1", "1,2,2", "0,x,3"], "user_agent": list(AGENTS)},
}


CAPS = {"page_path": 1, "referrer_host": 1, "action_count": 2}
SIGHTINGS_TO_ADMIT = 2


def random_rows(rng, kind):
    ids = [*range(1, 30), *range(8_185, 8_200), 10**12]
    return [
        {column: rng.choice(choices) for column, choices in COLUMNS[kind].items()}
        | {"id": row_id, "issue_date": START + timedelta(hours=9 * rng.randrange(8))}
        | {"created_at": START + timedelta(days=9)}
        for row_id in rng.sample(ids, rng.randrange(40 if kind == "actions" else 16))
    ]


@pytest.fixture
def small_limits(monkeypatch):
    """A few rows fill a cap and make a backlog, and a tick counts all that is pending."""
    for appender in (UserActionAppender, ItemActionAppender):
        capped = [replace(s, cap=CAPS.get(s.name, s.cap)) for s in appender.statistics]
        monkeypatch.setattr(appender, "statistics", capped)
    monkeypatch.setattr("stats.storage.caps.SIGHTINGS_TO_ADMIT", SIGHTINGS_TO_ADMIT)
    monkeypatch.setattr("appenders.engine.pipeline.THREADED_ROWS", 2)
    monkeypatch.setattr("appenders.scheduling.scheduler.SLICE_SECONDS", 3_600)


def count_in_random_order(rng):
    """Returns each table's rows in the order counted: a run takes what is pending by id."""
    commits = [(kind, row) for kind in COLUMNS for row in random_rows(rng, kind)]
    rng.shuffle(commits)
    runs = [[]]
    command("appender", "start", "--all")
    for kind, row in commits:
        insert(kind, row)
        runs[-1].append((kind, row))
        if rng.random() < 0.05:
            tick()
            runs.append([])
        if rng.random() < 0.02:
            command("appender", "reload", "--all")
    command("appender", "run")
    counted = [each for run in runs for each in sorted(run, key=lambda each: each[1]["id"])]
    return {kind: [row for its_kind, row in counted if its_kind == kind] for kind in COLUMNS}


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("examples", [1, pytest.param(12, marks=pytest.mark.slow)])
def test_the_tables_equal_a_naive_recount(small_limits, monkeypatch, examples):
    record_types, threads, normalize = set(), set(), UserActionAppender.normalize

    def normalize_and_note_the_thread(appender, rows):
        threads.add(current_thread())
        return normalize(appender, rows)

    monkeypatch.setattr(UserActionAppender, "normalize", normalize_and_note_the_thread)

    @settings(max_examples=examples)
    @given(
        seed=st.integers(0, 2**32),
        batch_size=st.sampled_from([5, 1, 2, 3, 1_000]),
        zone=st.sampled_from(["UTC", "America/New_York", "Asia/Kathmandu"]),
    )
    @example(seed=1, batch_size=3, zone="Asia/Kathmandu")
    def check(seed, batch_size, zone):
        for label in ("daytally_sources", "daytally_appenders", "daytally_stats"):
            for model in apps.get_app_config(label).get_models():
                model.objects.all().delete()
        with override_settings(DAYTALLY_BATCH_SIZE=batch_size, TIME_ZONE=zone):
            history = count_in_random_order(Random(seed))
            naive = Recount(history, ZoneInfo(zone), CAPS, SIGHTINGS_TO_ADMIT)
            assert figures() == naive.figures()
            assert DeadLetter.objects.count() == naive.dead_letters
            assert all_time() == sums_of_days()
            command("appender", "verify", "--all")
        record_types.update(key.rpartition(" / ")[2] for key in figures())

    check()
    assert "OTHER" in record_types
    assert threads - {current_thread()}
