"""What the lines of a sales file say about their orders."""

import polars as pl

from sources.importing.numbers import as_money
from sources.importing.sales.layouts import PLAIN, Layout

ON_DELIVERY = r"(?i)\bcod\b|on.delivery|khi nhận hàng|nachnahme|contra.?reembolso|à la livraison"
ORDER_AMOUNTS = ["amount", "subtotal", "discount", "shipping", "tax", "fees", "total"]


def line_amount() -> pl.Expr:
    priced = pl.col("quantity") * pl.col("unit_price") - pl.col("line_discount").abs().fill_null(0)
    return pl.coalesce("line_total", priced)


def _first(column: str) -> pl.Expr:
    return pl.col(column).drop_nulls().first()


def _per_order(column: str, layout: Layout) -> pl.Expr:
    """An order's figure stands on its first line or on each. A plain file may give it by line."""
    if layout is not PLAIN:
        return _first(column)
    by_line = pl.col(column).drop_nulls().n_unique() > 1
    is_by_line = by_line | pl.col("totals_by_line").all() & (pl.col(column).count() > 0)
    return pl.when(is_by_line).then(pl.col(column).sum()).otherwise(_first(column)).alias(column)


def _amount(layout: Layout) -> pl.Expr:
    """What the goods cost after discounts, without tax and shipping."""
    discount, shipping, tax, fees = (
        pl.col(name).fill_null(0) for name in ("discount", "shipping", "tax", "fees")
    )
    subtotal, total = pl.col("subtotal"), pl.col("total")
    if layout.subtotal_is_discounted:
        is_waived = (discount == shipping) & ((total - tax == subtotal) | (total == subtotal))
        shipping = pl.when(is_waived).then(0).otherwise(shipping)
    else:
        subtotal -= discount.abs()
    # A subtotal may include tax, and a total may include tips and duties: the lower has neither.
    stated = pl.min_horizontal(subtotal, total - shipping - tax - fees)
    return pl.coalesce("amount", stated, pl.col("lines_amount") - discount.abs())


def _status() -> pl.Expr:
    status = pl.col("payment_status")
    is_all_refunded = (pl.col("refunded_amount") >= pl.col("total")) & (pl.col("total") > 0)
    awaits_delivery = pl.col("paid_unless_on_delivery") & pl.col("payment_method").str.contains(
        ON_DELIVERY
    )
    return (
        pl.when((status == "REFUNDED") | (status == "PAID") & is_all_refunded)
        .then(pl.lit("REFUNDED"))
        .when(pl.col("cancelled_at").is_not_null())
        .then(pl.lit("CANCELLED"))
        .when(awaits_delivery)
        .then(pl.lit("UNPAID"))
        .otherwise(status)
    )


def with_orders(lines: pl.DataFrame, layout: Layout, blank_status: str | None) -> pl.DataFrame:
    """The lines, each with its order's time, status, currency, amount and refunded amount."""
    texts = ["payment_status", "payment_method", "paid_unless_on_delivery", "cancelled_at"]
    stated = pl.coalesce("amount", "subtotal", "total")
    orders = (
        lines.with_columns(
            line_amount=line_amount(), totals_by_line=(stated == line_amount()).fill_null(False)
        )
        .group_by("order_id")
        .agg(
            *map(_first, ["issue_date", "currency", *texts]),
            *(_per_order(column, layout) for column in ORDER_AMOUNTS),
            _per_order("refunded_amount", layout).abs(),
            lines_amount=pl.when(pl.col("line_amount").count() > 0).then(
                pl.col("line_amount").sum()
            ),
        )
        .with_columns(pl.col("payment_status").fill_null(pl.lit(blank_status, pl.String)))
        .select(
            "order_id",
            "currency",
            time="issue_date",
            payment_status=_status(),
            amount=as_money(_amount(layout)),
            refunded_amount=as_money(pl.col("refunded_amount").fill_null(0)),
        )
    )
    products = lines.select(
        "line", "text", "reason", "order_id", "item_code", "name", "quantity", "refunded_quantity"
    )
    return products.join(orders, on="order_id", maintain_order="left")
