from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from django.utils import timezone

from sources import recorders
from sources.wrong_clocks import created_at_to_store, with_created_at_to_store
from tests.counting import count_all, figures

PLACED = datetime(2025, 3, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("issue_date", "is_moved"),
    [
        (PLACED - timedelta(days=3), False),
        (PLACED + timedelta(hours=24), False),
        (PLACED + timedelta(hours=24, seconds=1), True),
        (timezone.now() + timedelta(hours=1), True),
        (timezone.now() + timedelta(days=3), False),
    ],
    ids=["earlier", "a day later", "over a day later", "a fast clock", "a wrong clock"],
)
def test_a_row_and_a_frame_follow_one_rule(issue_date, is_moved):
    expected = issue_date if is_moved else PLACED
    assert created_at_to_store(issue_date, PLACED) == expected
    rows = pl.DataFrame(
        {"issue_date": [issue_date, None, issue_date], "created_at": [PLACED, PLACED, None]}
    )
    assert with_created_at_to_store(rows)["created_at"].to_list() == [expected, PLACED, None]


def test_a_later_state_counts_on_its_own_day(transactional_db):
    order = {"amount": 100, "currency": "USD", "created_at": PLACED}
    recorders.record_order("A", "PAID", issue_date=PLACED, **order)
    recorders.record_order("A", "REFUNDED", issue_date="2025-03-05 09:00Z", **order)
    count_all()
    assert figures()["2025-03-01 / order_revenue / USD"] == (1, 100)
    assert figures()["2025-03-05 / order_revenue / USD"] == (-1, -100)
