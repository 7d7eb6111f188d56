from decimal import Decimal

import pytest
from django.db import connection

from appenders.models import DeadLetter
from tests.appenders.histories import DAY, TIMES, pay
from tests.counting import count_all, figures, insert

pytestmark = pytest.mark.django_db
REVENUE = f"{DAY} / order_revenue / USD"


@pytest.mark.parametrize("amount", ["99999999999999.9999", 99999999999999.9999])
def test_eighteen_digits_survive_on_a_server_and_are_a_dead_letter_on_sqlite(amount):
    pay("small", "1")
    pay("large", amount if connection.vendor == "sqlite" else "99999999999999.9999")
    count_all()
    if connection.vendor == "sqlite":
        assert figures()[REVENUE] == (1, 1)
        assert "15 significant digits" in DeadLetter.objects.get().reason
    else:
        assert figures()[REVENUE] == (2, Decimal("100000000000000.9999"))


def test_a_missing_amount_is_called_that():
    pay("a", None)
    count_all()
    assert DeadLetter.objects.get().reason == "A PAID order needs an amount."


def test_a_refund_leaves_sales_alone_and_a_credit_note_has_none():
    pay("a", "30")
    pay("a", None, payment_status="REFUNDED")
    pay("b", "12", payment_status="REFUNDED")
    pay("c", "5", payment_status="UNPAID")
    pay("note", "-7")
    count_all()
    assert figures()[f"{DAY} / order_sales / USD"] == (2, 42)


@pytest.mark.parametrize("batch_size", [1, None])
def test_a_sum_is_never_rounded(settings, batch_size):
    settings.DAYTALLY_BATCH_SIZE = batch_size
    pay("a", "9876543210123.45")
    pay("b", "0.0001")
    pay("c", "0.01")
    count_all()
    on_sqlite, exact = (2, Decimal("9876543210123.46")), (3, Decimal("9876543210123.4601"))
    assert figures()[REVENUE] == (on_sqlite if connection.vendor == "sqlite" else exact)


def test_amounts_stored_as_floats_add_up_exactly(settings):
    settings.DAYTALLY_BATCH_SIZE = 1
    for order_id, amount in enumerate([0.1, 0.2, 0.1 + 0.2, 19.99]):
        pay(str(order_id), amount)
    count_all()
    assert figures()[REVENUE] == (4, Decimal("20.59"))


@pytest.mark.parametrize("batch_size", [1, None])
def test_a_row_that_would_pass_64_bits_is_set_aside_and_its_neighbours_count(settings, batch_size):
    settings.DAYTALLY_BATCH_SIZE = batch_size
    line = TIMES | {"product_id": 1, "payment_status": "PAID"}
    quantities = [2**63 - 10, 2**63 - 10, 3]
    insert(
        "order-items",
        *(line | {"order_item_id": n + 1, "quantity": q} for n, q in enumerate(quantities)),
    )
    count_all()
    assert figures() == {f"product / 1 / {DAY} / sold_quantity / ALL": 2**63 - 7}
    assert "total would" in DeadLetter.objects.get().reason
