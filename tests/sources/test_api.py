import json
from decimal import Decimal

import pytest
from django.utils import timezone

from sources import tokens
from sources.models import HISTORY_KINDS, Item, Order, OrderItem, Token
from tests.sources.stored import stored, utc

ORDER = {"order_id": 1, "payment_status": "PAID", "currency": "USD", "amount": 19.99}
ROWS = {
    "actions": {"action_type": "PAGE_VIEW", "user_id": 3, "url": "/a\0"},
    "orders": ORDER,
    "order-items": {"order_item_id": 1, "payment_status": "PAID", "product_id": 1, "quantity": 1},
    "carts": {"cart_id": "c", "action": "ADD"},
    "ratings": {"rating_id": 1, "stars": 5},
    "post-views": {"post_id": 1, "term_ids": [3, 7]},
}


@pytest.fixture
def write(db, client):
    secret = tokens.create("shop", "write")

    def write(kind, rows, token=secret, **headers):
        headers = {"Authorization": f"Bearer {token}", **headers}
        body = json.dumps(rows)
        return client.post(f"/api/history/{kind}", body, "application/json", headers=headers)

    return write


@pytest.mark.parametrize("kind", HISTORY_KINDS)
def test_a_batch_of_any_kind_is_stored(write, kind):
    assert write(kind, [ROWS[kind]] * 2).json() == {"added": 2, "repeated": False}
    assert HISTORY_KINDS[kind].objects.count() == 2


def test_money_and_times_arrive_exactly(write):
    exact = {"amount": "99999999999999.9999", "issue_date": "2025-10-04T10:00:00+07:00"}
    write("orders", [ORDER, ORDER | exact])
    assert stored(Order, "order_id", "amount", "issue_date") == [
        ("1", Decimal("19.99"), None),
        ("1", Decimal("99999999999999.9999"), utc("2025-10-04 03:00")),
    ]


def test_items_are_named_and_found_by_code(write):
    write("items", [{"item_type": "product", "item_id": 7, "code": "MUG", "name": "Mug"}])
    write("order-items", [{"order_item_id": 1, "payment_status": "PAID", "item_code": "MUG"}])
    assert stored(OrderItem, "product_id") == [7]
    assert stored(Item, "name") == ["Mug"]


@pytest.mark.parametrize(
    "wrong",
    [
        {"amount": "lots"},
        {"amount": 99999999999999.99},
        {"amount": "1e30"},
        {"issue_date": "0001-01-01T00:00:00+09:00"},
        {"order_id": " "},
        {"ammount": 1},
    ],
)
def test_an_error_names_the_row_and_field_and_stores_nothing(write, wrong):
    response = write("orders", [ORDER, ORDER | wrong])
    assert response.status_code == 422
    assert response.json()["detail"][0]["loc"][-2:] == [1, *wrong]
    assert not Order.objects.exists()


def test_a_retry_with_the_same_key_adds_nothing(write):
    key = {"Idempotency-Key": "batch-1"}
    assert write("orders", [{}], **key).status_code == 422
    assert write("orders", [ORDER], **key).json() == {"added": 1, "repeated": False}
    assert write("orders", [ORDER], **key).json() == {"added": 0, "repeated": True}
    assert write("orders", [ORDER, ORDER], **key).status_code == 409
    assert Order.objects.count() == 1


def test_only_a_live_write_token_writes(write):
    assert write("orders", [ORDER], token="guess").status_code == 401
    assert write("orders", [ORDER], token=tokens.create("reader", "read")).status_code == 403
    Token.objects.update(revoked_at=timezone.now())
    assert write("orders", [ORDER]).status_code == 401
    assert not Order.objects.exists()


def test_too_much_at_once_is_refused(write):
    assert write("orders", [ORDER] * 5001).status_code == 422
    assert write("orders", [ORDER | {"cart_id": "x" * 3_000_000}]).status_code == 413
    assert not Order.objects.exists()


def test_links_are_trimmed_and_a_created_at_leaves_a_past_issue_date_right(write):
    links = {"url": "/reset?token=1&utm_source=x", "referrer": "https://a.example/?to=a@b.c"}
    times = {"created_at": "2025-03-01T10:00Z", "issue_date": "2025-03-05T09:00Z"}
    write("actions", [{"action_type": "PAGE_VIEW"} | links | times])
    assert stored(HISTORY_KINDS["actions"], "url", "referrer", "created_at") == [
        ("/reset?utm_source=x", "https://a.example/", utc("2025-03-05 09:00"))
    ]
