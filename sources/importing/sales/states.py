"""Which states of a sales file are news to history.

An export says what an order is, not when it became so. Two exports are therefore ranked by how far
the order has come, then by its refunds, then by which file reaches later. That ranking does not
depend on which of them is imported first.
"""

from dataclasses import dataclass
from typing import Any

import polars as pl
from django.db import models

from sources.database import rows_with
from sources.importing.sales.layouts import STATUSES
from sources.models import Import, Order, OrderItem

TIME, MONEY = pl.Datetime("us", "UTC"), pl.Decimal(24, 4)
ORDER_STATE = {
    "payment_status": pl.String,
    "currency": pl.String,
    "amount": MONEY,
    "refunded_amount": MONEY,
}
ITEM_STATE = {
    "payment_status": pl.String,
    "product_id": pl.Int64,
    "quantity": pl.Int64,
    "refunded_quantity": pl.Int64,
}


@dataclass
class News:
    orders: pl.DataFrame
    items: pl.DataFrame


def _latest(
    model: type[models.Model], key: dict[str, Any], state: dict[str, Any], order_ids: pl.Series
) -> pl.DataFrame:
    """The last stored state of each object of these orders, with the reach of its file."""
    common = {"id": pl.Int64, "issue_date": TIME, "created_at": TIME, "import_id": pl.Int64}
    schema = {"order_id": pl.String, **key, **state, **common}
    stored = rows_with(model._default_manager.values_list(*schema), "order_id", order_ids)
    rows = pl.DataFrame(list(stored), schema=schema, orient="row")
    imports = rows_with(Import.objects.all(), "pk", rows["import_id"].drop_nulls().unique())
    reaches = {record.pk: record.reading.get("reach", "") for record in imports}
    return (
        rows.with_columns(
            pl.col("payment_status").str.strip_chars().str.to_uppercase(),
            time=pl.coalesce("issue_date", "created_at"),
            reach=pl.col("import_id").replace_strict(reaches, default="", return_dtype=pl.String),
        )
        .sort("time", "id")
        .unique(list(key), keep="last", maintain_order=True)
        .drop(*common)
    )


def _differs(state: dict[str, Any]) -> pl.Expr:
    return pl.any_horizontal(pl.col(name).ne_missing(pl.col(f"{name}_was")) for name in state)


def _is_outdated(reach: str) -> pl.Expr:
    stage, stage_was = (
        pl.col(name).replace_strict(STATUSES, range(len(STATUSES)), default=-1)
        for name in ("payment_status", "payment_status_was")
    )
    refunded, refunded_was = pl.col("refunded_amount"), pl.col("refunded_amount_was").fill_null(0)
    return (
        pl.when(stage != stage_was)
        .then(stage < stage_was)
        .when(refunded != refunded_was)
        .then(refunded < refunded_was)
        .otherwise(pl.max_horizontal("reach", "items_reach") > reach)
    )


def news(orders: pl.DataFrame, items: pl.DataFrame, reach: str) -> News:
    old_orders = _latest(Order, {"order_id": pl.String}, ORDER_STATE, orders["order_id"])
    old_items = _latest(OrderItem, {"order_item_id": pl.Int64}, ITEM_STATE, old_orders["order_id"])
    items_reach = old_items.group_by("order_id").agg(items_reach=pl.col("reach").max())
    current = (
        orders.join(old_orders, on="order_id", how="left", suffix="_was", maintain_order="left")
        .join(items_reach, on="order_id", how="left", maintain_order="left")
        .filter(~_is_outdated(reach))
        # A state must not fall before the one that it replaces.
        .with_columns(issue_date=pl.max_horizontal("time", "time_was"))
    )
    changed = items.join(
        old_items, on="order_item_id", how="left", suffix="_was", maintain_order="left"
    ).filter(_differs(ITEM_STATE))
    taken_off = (
        old_items.join(items, on="order_item_id", how="anti")
        .filter(pl.col("payment_status") != "CANCELLED")
        .with_columns(payment_status=pl.lit("CANCELLED"), time_was="time")
    )
    columns = ["order_id", "order_item_id", "time_was", *ITEM_STATE]
    new_items = (
        pl.concat([changed.select(columns), taken_off.select(columns)])
        .join(current.select("order_id", "issue_date"), on="order_id", maintain_order="left")
        .with_columns(issue_date=pl.max_horizontal("issue_date", "time_was"))
    )
    return News(current.filter(_differs(ORDER_STATE)), new_items)
