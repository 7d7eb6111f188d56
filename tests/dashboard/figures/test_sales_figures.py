"""Ratings, average order and conversion, where states change. Today is 10 October 2026."""

import pytest

from tests.counting import count_all, insert
from tests.dashboard.known import on, paid, view
from tests.dashboard.shown import cards, changes, chart, rows

pytestmark = pytest.mark.django_db
TEA = {"item_type": "product", "item_id": 101}


def refunded(day, order_id, amount):
    return paid(day, order_id, amount, refunded_amount=amount) | {"payment_status": "REFUNDED"}


def test_a_rating_is_the_average_of_those_active_at_the_end_of_the_range(show):
    insert(
        "ratings",
        on("2026-08-20", rating_id=1, stars=1, **TEA),
        on("2026-08-21", rating_id=2, stars=2, **TEA),
        on("2026-10-05", rating_id=1, stars=1, status="HIDDEN", **TEA),
        *(on("2026-10-06", rating_id=n, stars=5, **TEA) for n in (3, 4)),
    )
    count_all()
    for page in show("sales", metric="rating"), show("item", metric="rating", **TEA):
        assert cards(page)["rating"] == "4.00 ★"
        assert page.context["trend"].charted.comparison()["earlier"] == "1.50 ★"
        assert chart(page)[:4] == ["1.50 ★", "2.00 ★", "4.00 ★", "4.00 ★"]
        assert rows(page, "rating_stars")[:2] == [("★★★★★", "2", "66.7%"), ("★★☆☆☆", "1", "33.3%")]
    assert rows(show("sales"), "ratings") == [("product 101", "3", "4.00 ★")]
    assert rows(show("sales", range="last-month"), "ratings") == [("product 101", "2", "1.50 ★")]
    ahead = show("sales", metric="rating", **{"from": "2026-10-10", "to": "2026-10-11"})
    assert chart(ahead) == ["4.00 ★", "—"]


def test_refunds_change_revenue_but_neither_paid_orders_nor_the_average_order(show, ask):
    insert(
        "orders",
        paid("2026-08-01", "A", "100"),
        refunded("2026-10-05", "A", "100"),
        paid("2026-10-05", "B", "20"),
        paid("2026-10-06", "C", "30"),
        refunded("2026-10-07", "C", "30"),
        paid("2026-10-07", "credit note", "-5"),
    )
    count_all()
    page = show("sales", metric="order_value:USD")
    assert (cards(page)["order_value:USD"], cards(page)["paid_orders"]) == ("$25.00", "2")
    assert chart(page)[1:4] == ["$20.00", "$30.00", "—"]
    assert rows(page, "revenue") == [("USD", "-$85.00", "2", "$25.00")]
    assert rows(page, "funnel")[-1][:2] == ("Paid", "2")
    summary = ask("summary?from=2026-10-04").json()
    assert (summary["revenue:USD"], summary["order_value:USD"]) == ("-85.0000", "25.0000")


def test_a_currency_keeps_its_cards_when_it_falls_or_is_refunded_to_zero(show, ask):
    insert(
        "orders",
        paid("2026-09-27", "A", "10", "EUR"),
        paid("2026-10-05", "B", "20"),
        refunded("2026-10-06", "B", "20"),
        paid("2026-10-06", "C", "5", "GBP"),
    )
    count_all()
    page = show()
    assert (cards(page)["revenue:EUR"], changes(page)["revenue:EUR"]) == ("€0.00", "↓ 100%")
    assert (cards(page)["revenue:USD"], cards(page)["order_value:USD"]) == ("$0.00", "$20.00")
    assert cards(show("explorer", statistic="order_revenue"))["amount:EUR"] == "€0.00"
    assert ask("summary?from=2026-10-04&to=2026-10-10").json()["revenue:EUR"] == "0.0000"


@pytest.mark.parametrize(
    ("order_days", "rate"),
    [
        (["2024-01-01", "2024-01-02", "2026-10-05", "2026-10-09"], 25),
        (["2026-10-06"], 50),
        (["2024-01-01"], 0),
        (["2026-10-09"], None),
    ],
)
def test_conversion_is_over_the_days_that_have_both_histories(show, ask, order_days, rate):
    insert("actions", *(view(f"2026-10-0{4 + n}", ip_address=f"192.0.2.{n}") for n in range(4)))
    insert("orders", *(paid(day, day, "10") for day in order_days))
    count_all()
    page, written = show("sales", range="all"), "—" if rate is None else f"{rate}%"
    assert cards(page)["conversion"] == rows(page, "funnel")[-1][2] == written
    assert ask("summary").json()["conversion"] == rate
