"""The headers and statuses of the sales files that are recognized."""

import re
from dataclasses import dataclass, field

from sources.importing.records import header_key, match_headers
from sources.importing.table import Cell

CELLS = {
    "order_id": Cell.KEY,
    "issue_date": Cell.TIME,
    "item_code": Cell.KEY,
    "name": Cell.NAME,
    "quantity": Cell.INTEGER,
    "refunded_quantity": Cell.INTEGER,
    "unit_price": Cell.NUMBER,
    "line_total": Cell.NUMBER,
    "line_discount": Cell.NUMBER,
    "payment_status": Cell.TEXT,
    "payment_method": Cell.TEXT,
    "cancelled_at": Cell.TEXT,
    "currency": Cell.CODE,
    "amount": Cell.NUMBER,
    "subtotal": Cell.NUMBER,
    "discount": Cell.NUMBER,
    "shipping": Cell.NUMBER,
    "tax": Cell.NUMBER,
    "fees": Cell.NUMBER,
    "total": Cell.NUMBER,
    "refunded_amount": Cell.NUMBER,
    "refund_items": Cell.TEXT,
    "products": Cell.TEXT,
}
# In the order that an order goes through them.
STATUSES = ["UNPAID", "PAID", "REFUNDED", "CANCELLED"]
PRODUCT_CELL = re.compile(r"lineitem[0-9]+")


def status_key(status: str) -> str:
    return header_key(status.lower().removeprefix("wc-"))


@dataclass(frozen=True)
class Layout:
    name: str
    signatures: list[str]  # a file has this layout if it has all headers of one signature
    headers: dict[str, str]
    statuses: dict[str, str] = field(default_factory=dict)
    subtotal_is_discounted: bool = False
    # A status that means paid, unless the buyer pays on delivery.
    paid_unless_on_delivery: str = ""

    def fits(self, keys: set[str]) -> bool:
        return any({header_key(h) for h in names.split("|")} <= keys for names in self.signatures)

    def match(self, headers: list[str], mapped: dict[str, str]) -> dict[str, str]:
        spellings = {column: names.split("|") for column, names in self.headers.items()}
        numbered = {f"products {h}": h for h in headers if PRODUCT_CELL.fullmatch(header_key(h))}
        return match_headers(headers, spellings, mapped) | numbered

    def status_map(self) -> dict[str, str]:
        theirs = {
            status_key(name): ours
            for ours, names in self.statuses.items()
            for name in names.split("|")
        }
        return {status.lower(): status for status in STATUSES} | {"canceled": "CANCELLED"} | theirs


SHOPIFY = Layout(
    "a Shopify order export",
    ["Financial Status|Lineitem quantity"],
    {
        "order_id": "Name",
        "issue_date": "Created at",
        "item_code": "Lineitem sku",
        "name": "Lineitem name",
        "quantity": "Lineitem quantity",
        "unit_price": "Lineitem price",
        "payment_status": "Financial Status",
        "cancelled_at": "Cancelled at",
        "currency": "Currency",
        "subtotal": "Subtotal",
        "discount": "Discount Amount",
        "shipping": "Shipping",
        "tax": "Taxes",
        "total": "Total",
        "refunded_amount": "Refunded Amount",
    },
    {
        "UNPAID": "pending|authorized|partially paid|due",
        "PAID": "partially refunded",
        "CANCELLED": "voided|expired",
    },
    subtotal_is_discounted=True,
)
WOOCOMMERCE_STATUSES = {
    "UNPAID": "pending|pending payment|on hold|failed|draft|checkout draft",
    "PAID": "processing|completed|partially refunded",
    "CANCELLED": "trash",
}
# WooCommerce leaves order exports to plugins. These are the headers of the usual ones.
WOOCOMMERCE = Layout(
    "a WooCommerce order export",
    [
        "Order Number|Order Status|Item Cost",
        "Order Status|Order Total Amount",
        "status|order_total|line_item_1",
        "status|order_total|line_items",
        "status|order_total|shipping_total",
    ],
    {
        "order_id": "Order Number|order_id",
        "issue_date": "Order Date|date|date_created",
        "item_code": "SKU|item_sku",
        "name": "Item Name|Product Name",
        "quantity": "Quantity (- Refund)|Quantity|item_quantity",
        "refunded_quantity": "item_refunded_qty",
        "unit_price": "Item Cost|item_price",
        "line_total": "item_total|Order Line Total",
        "payment_status": "Order Status|status",
        "payment_method": "payment_method|Payment Method Title",
        "currency": "order_currency|Currency",
        "subtotal": "Order Subtotal Amount|order_subtotal",
        "discount": "Cart Discount Amount|discount_total|cart_discount",
        "shipping": "Order Shipping Amount|shipping_total",
        "tax": "Order Total Tax Amount|tax_total",
        "fees": "fee_total",
        "total": "Order Total Amount|order_total",
        "refunded_amount": "Order Refund Amount|refunded_total",
        "refund_items": "refund_items",
        "products": "line_items",
    },
    WOOCOMMERCE_STATUSES,
    paid_unless_on_delivery="processing",
)
WOOCOMMERCE_ANALYTICS = Layout(
    "the orders report of WooCommerce Analytics",
    ["Order #|Status|Product(s)|Items sold"],
    {
        "order_id": "Order #",
        "issue_date": "Date",
        "payment_status": "Status",
        "products": "Product(s)",
        "line_total": "Net Sales|N. Revenue",
    },
    WOOCOMMERCE_STATUSES,
)
PLAIN = Layout(
    "a list of sales",
    [],
    {column: column for column in CELLS}
    | {
        "order_id": "order_id|InvoiceNo|Invoice|Invoice Number|Invoice ID|"
        "Order Number|Order No|Order",
        "issue_date": "issue_date|InvoiceDate|Order Date|Date|created_at",
        "item_code": "item_code|StockCode|SKU|Product Code|Code|Product ID",
        "name": "Product Name|Item Name|Description|Product|Item|name",
        "quantity": "quantity|Qty",
        "unit_price": "unit_price|Price",
        "payment_status": "payment_status|Status|Order Status",
        "total": "Order Total|Invoice Total|total",
        "refunded_amount": "refunded_amount|Refunded|Refund",
    },
)


def recognize(headers: list[str]) -> Layout:
    keys = set(map(header_key, headers))
    known = (SHOPIFY, WOOCOMMERCE, WOOCOMMERCE_ANALYTICS)
    return next((layout for layout in known if layout.fits(keys)), PLAIN)
