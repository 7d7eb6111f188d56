"""Units sold of each product."""

import polars as pl
from django.utils.translation import gettext_lazy as _

from appenders import Increments, Scope, StateAppender, Statistic, register
from appenders.builtin.columns import IS_PAID, PAYMENT_STATUSES, one_of, with_codes
from sources.models import OrderItem


@register
class OrderItemAppender(StateAppender):
    name = "order_item"
    model = OrderItem
    key = "order_item_id"
    columns = ["product_id", "quantity", "refunded_quantity", "payment_status"]
    statistics = [Statistic("sold_quantity", _("Units sold"), cap=None, scopes=(Scope.ITEM,))]

    def normalize(self, rows: pl.DataFrame) -> pl.DataFrame:
        return with_codes(rows, "payment_status")

    def rejections(self) -> dict[str, pl.Expr]:
        return one_of("payment_status", PAYMENT_STATUSES) | {
            "A PAID item needs a product_id.": IS_PAID & (pl.col("product_id").fill_null(0) <= 0),
            "A PAID item needs a quantity.": IS_PAID & pl.col("quantity").is_null(),
        }

    def add_rows(self, rows: pl.DataFrame, increments: Increments) -> None:
        kept = pl.col("quantity").cast(pl.Int128) - pl.col("refunded_quantity").fill_null(0)
        increments.add_item_rows(
            rows.filter(IS_PAID), "product", pl.col("product_id"), "sold_quantity", value=kept
        )
