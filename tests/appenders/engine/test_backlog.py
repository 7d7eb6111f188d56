"""A backlog is read, added up and saved side by side, in threads."""

from decimal import Decimal

import pytest

from appenders.models import DeadLetter
from sources.models import Order
from tests.appenders.histories import DAY, TIMES
from tests.counting import command, count_all, figures

pytestmark = pytest.mark.django_db(transaction=True)


def orders(count, **columns):
    paid = {"payment_status": "PAID", "currency": "USD", "amount": Decimal("0.10")}
    row = TIMES | paid | columns
    Order.objects.bulk_create(
        (Order(order_id=str(n), **row) for n in range(count)), batch_size=5000
    )


@pytest.mark.slow
def test_a_hundred_thousand_dimes_are_exactly_ten_thousand(settings):
    settings.DAYTALLY_BATCH_SIZE = 7_001
    orders(100_000)
    count_all()
    assert figures()[f"{DAY} / order_revenue / USD"] == (100_000, Decimal("10000.00"))


def test_a_batch_sees_the_states_of_batches_that_are_not_saved_yet(settings):
    settings.DAYTALLY_BATCH_SIZE = 2_000
    orders(2_500)
    orders(2_500)
    orders(2_000, payment_status="REFUNDED")
    count_all()
    assert figures()[f"{DAY} / order_revenue / USD"] == (500, Decimal(50))
    assert figures()[f"{DAY} / order_placed / ALL"] == 2_500
    command("appender", "verify", "order")


def test_a_row_that_the_database_refuses_voids_what_was_added_up_ahead(settings):
    settings.DAYTALLY_BATCH_SIZE = 2_000
    huge = TIMES | {"payment_status": "PAID", "currency": "BIG"}
    Order.objects.create(order_id="first", amount=Decimal(9 * 10**19), **huge)
    Order.objects.create(order_id="4000", amount=Decimal(9 * 10**19 + 10**5), **huge)
    orders(5_000)
    count_all()
    assert DeadLetter.objects.count() == 1
    assert figures()[f"{DAY} / order_revenue / USD"] == (5_000, Decimal(500))
    assert figures()[f"{DAY} / order_revenue / BIG"][0] == 1
