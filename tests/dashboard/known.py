"""A week of history small enough to count by hand. Today is Saturday 10 October 2026."""

from datetime import UTC, datetime

from sources.models import Item
from tests.counting import count_all, insert

NOW = datetime(2026, 10, 10, 12, tzinfo=UTC)
PAGES = "/admin/daytally_dashboard/statistics/"
DESKTOP = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.0.0 Safari/537.36"
)
PHONE = (
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 "
    "(KHTML, like Gecko) Version/18.5 Mobile/15E148 Safari/604.1"
)
MARKUP = "<img src=x onerror=console.error(1)>"
FORMULA = "=1+1"

_AN = {"ip_address": "192.0.2.1", "user_id": 7, "user_agent": DESKTOP, "country": "VN"}
_BINH = {"ip_address": "192.0.2.2", "user_agent": DESKTOP}
_CHI = {"ip_address": "192.0.2.3", "user_agent": PHONE, "country": "DE"}
_BOT = {"ip_address": "192.0.2.4", "user_agent": "Googlebot/2.1"}
_TEA = {"item_type": "product", "item_id": 101}
_ODD = {"item_type": "product", "item_id": 102}


def on(day, **columns):
    return {"issue_date": f"{day} 09:00:00", "created_at": f"{day} 09:00:00", **columns}


def view(day, path="/", **columns):
    return on(day, action_type="PAGE_VIEW", url=f"https://shop.example{path}", **columns)


def paid(day, order_id, amount, currency="USD", **columns):
    order = {"order_id": order_id, "amount": amount, "currency": currency}
    return on(day, payment_status="PAID", **order, **columns)


def count_known_history():
    engaged = {"action_type": "ENGAGED_VIEW"}
    two_minutes_later = {"issue_date": "2026-10-05 09:02:00"}
    insert(
        "actions",
        view("2025-10-06", **_BINH),
        view("2026-09-30", **_BINH),
        view("2026-09-30", **_BINH),
        view("2026-10-05", "/tea", referrer="https://www.google.com/", **_AN, **_TEA),
        view("2026-10-05", referrer="https://shop.example/tea", **_AN, **two_minutes_later),
        view("2026-10-05", **_BINH),
        on("2026-10-05", action_time=30_000, scroll_depth=100, **engaged, **_AN, **_TEA),
        view("2026-10-07", "/tea", **_AN, **_TEA),
        view("2026-10-07", f"/{MARKUP}?utm_campaign=%3D1%2B1", **_CHI, **_ODD),
        on("2026-10-07", action_time=20_000, scroll_depth=50, **engaged, **_CHI),
        on("2026-10-07", action_type="SCROLL", scroll_depth=40, **_CHI),
        view("2026-10-07", **_BOT),
    )
    insert(
        "orders",
        paid("2026-10-05", "A1", "19.99", cart_id="c1"),
        paid("2026-10-07", "A2", "10.01"),
        paid("2026-10-07", "A3", "250000", "VND"),
        on("2026-10-08", order_id="A4", payment_status="UNPAID"),
    )
    line = {"order_item_id": 1, "product_id": 101, "quantity": 3, "payment_status": "PAID"}
    insert("order-items", on("2026-10-05", **line))
    insert("ratings", *(on("2026-10-08", rating_id=n, stars=n, **_TEA) for n in (4, 5)))
    insert("post-views", on("2026-10-06", post_id=1, term_ids="3"))
    Item.objects.create(**_TEA, name="Trà sen Đà Lạt", code="TEA-1")
    Item.objects.create(**_ODD, name=MARKUP)
    count_all()
