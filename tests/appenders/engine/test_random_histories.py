"""For any history, batch size and commit order, the tables equal a naive recount."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.db import transaction
from django.test import override_settings
from hypothesis import given, settings
from hypothesis import strategies as st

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


def random_rows(rng, kind):
    return [
        {column: rng.choice(choices) for column, choices in COLUMNS[kind].items()}
        | {"id": row_id, "issue_date": START + timedelta(hours=9 * rng.randrange(8))}
        | {"created_at": START + timedelta(days=9)}
        for row_id in rng.sample([*range(1, 20), *range(8_185, 8_200), 10**12], rng.randrange(16))
    ]


@pytest.mark.django_db
@settings(max_examples=20)
@given(
    rng=st.randoms(use_true_random=True),
    batch_size=st.sampled_from([1, 2, 5, 1_000]),
    zone=st.sampled_from(["UTC", "America/New_York", "Asia/Kathmandu"]),
)
def test_the_tables_equal_a_naive_recount(rng, batch_size, zone):
    history = {kind: random_rows(rng, kind) for kind in COLUMNS}
    commits = [(kind, row) for kind, rows in history.items() for row in rows]
    rng.shuffle(commits)
    with override_settings(DAYTALLY_BATCH_SIZE=batch_size, TIME_ZONE=zone), transaction.atomic():
        command("appender", "start", "--all")
        for kind, row in commits:
            insert(kind, row)
            if rng.random() < 0.1:
                tick()
            if rng.random() < 0.02:
                command("appender", "reload", "--all")
        command("appender", "run")

        naive = Recount(history, ZoneInfo(zone))
        assert figures() == naive.figures()
        assert DeadLetter.objects.count() == naive.dead_letters
        assert all_time() == sums_of_days()
        command("appender", "verify", "--all")
        transaction.set_rollback(True)
