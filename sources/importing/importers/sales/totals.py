"""What a sales import reports: the orders as the statistics will have them."""

from decimal import Decimal

import polars as pl

from sources.importing.importers.sales.merging.earlier import IN_HAND, OrderHistory
from sources.importing.importers.sales.statements import lines_of
from sources.importing.summary import Summary

IS_NEW = pl.col("import_id") == IN_HAND


def count_rows(
    summary: Summary, new: pl.DataFrame, stored: OrderHistory, missing: OrderHistory
) -> None:
    summary.count("orders", missing.orders.height)
    summary.count("order-items", missing.items.height)
    summary.known += new.join(missing.orders, on="order_id", how="anti").height
    summary.known += lines_of(new).join(missing.items, on="order_item_id", how="anti").height
    changed = pl.concat([missing.orders["order_id"], missing.items["order_id"]]).unique()
    summary.changed_orders += int(changed.is_in(stored.orders["order_id"].implode()).sum())


def count_outdated(summary: Summary, statements: pl.DataFrame) -> None:
    """Takes ranked statements."""
    said = statements.filter(~pl.col("is_refund"))
    best = said.filter(pl.col("order_id").is_first_distinct(), ~IS_NEW)
    outranked = said.filter(IS_NEW).join(best, on="order_id", suffix="_best")
    state = ("payment_status", "amount", "refunded_amount")
    differs = pl.any_horizontal(pl.col(name) != pl.col(f"{name}_best") for name in state)
    summary.outdated_orders += outranked.filter(differs).height


def add_up_paid(summary: Summary, states: pl.DataFrame) -> None:
    """As `order_revenue` does: a credit note lowers the revenue and is no order."""
    paid = states.unique("order_id", keep="last").filter(payment_status="PAID")
    amount = pl.col("amount")
    totals = paid.group_by("currency").agg(
        (amount >= 0).sum(), net=(amount - pl.col("refunded_amount")).sum()
    )
    for currency, count, revenue in totals.rows():
        count_so_far, so_far = summary.paid.get(currency, (0, "0"))
        summary.paid[currency] = (count_so_far + count, str(Decimal(so_far) + revenue))
