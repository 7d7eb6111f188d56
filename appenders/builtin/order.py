"""Orders placed and paid, and revenue in each currency."""

import polars as pl
from django.utils.translation import gettext_lazy as _

from appenders import OBJECT, Increments, Scope, StateAppender, Statistic, register
from appenders.builtin.columns import IS_PAID, PAYMENT_STATUSES, one_of, with_codes
from sources.models import Order
from stats.sql import connection_of

SITE = (Scope.SITE,)


@register
class OrderAppender(StateAppender):
    name = "order"
    model = Order
    key = "order_id"
    columns = ["cart_id", "payment_status", "currency", "amount", "refunded_amount"]
    statistics = [
        Statistic("order_placed", _("Orders placed"), cap=None, scopes=SITE),
        Statistic("cart_checked_out", _("Carts checked out"), cap=None, scopes=SITE),
        Statistic("order_paid", _("Orders paid"), cap=None, scopes=SITE),
        Statistic("order_revenue", _("Revenue"), unit="money", cap=None, scopes=SITE),
    ]

    def normalize(self, rows: pl.DataFrame) -> pl.DataFrame:
        return with_codes(rows, "payment_status", "currency")

    def rejections(self) -> dict[str, pl.Expr]:
        on_sqlite = connection_of(Order).vendor == "sqlite"
        limit = " of at most the 15 significant digits that SQLite keeps" if on_sqlite else ""
        return one_of("payment_status", PAYMENT_STATUSES) | {
            f"A PAID order needs an amount{limit}.": IS_PAID & pl.col("amount").is_null(),
            "A PAID order needs a currency.": IS_PAID & pl.col("currency").is_null(),
        }

    def carry(self, states: pl.DataFrame) -> pl.DataFrame:
        return states.with_columns(
            is_credit_note=(pl.col("amount") < 0).fill_null(False).first().over(OBJECT),
            had_cart=(pl.col("cart_id") != "").fill_null(False).cum_max().over(OBJECT),
        )

    def add_rows(self, rows: pl.DataFrame, increments: Increments) -> None:
        is_order = ~pl.col("is_credit_note")
        increments.add_rows(rows.filter(is_order), "order_placed")
        increments.add_rows(rows.filter(is_order, "had_cart"), "cart_checked_out")
        increments.add_rows(rows.filter(is_order, IS_PAID), "order_paid")
        increments.add_rows(
            rows.filter(IS_PAID),
            "order_revenue",
            pl.col("currency"),
            value=is_order.cast(pl.Int64),
            decimal_value=pl.col("amount") - pl.col("refunded_amount").fill_null(0),
        )
