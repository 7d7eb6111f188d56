"""Orders placed and paid, and sales and revenue in each currency."""

import polars as pl
from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext_lazy as _

from appenders import OBJECT, Increments, Scope, StateAppender, Statistic, register
from appenders.builtin.columns import IS_PAID, PAYMENT_STATUSES, one_of, with_codes
from sources.models import Order
from stats.sql import rows_with

SITE = (Scope.SITE,)
LACKS_AMOUNT = IS_PAID & pl.col("amount").is_null()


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
        Statistic(
            "order_sales",
            _("Sales before refunds"),
            unit="money",
            cap=None,
            scopes=SITE,
            fills_from_history=True,
        ),
    ]

    def normalize(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = with_codes(rows, "payment_status", "currency")
        unreadable = self._with_stored_amount(rows.filter(LACKS_AMOUNT)["id"])
        return rows.with_columns(is_unreadable=pl.col("id").is_in(unreadable))

    def rejections(self) -> dict[str, pl.Expr]:
        unreadable = "The amount is not a number (on SQLite, of at most 15 significant digits)."
        return one_of("payment_status", PAYMENT_STATUSES) | {
            unreadable: pl.col("is_unreadable"),
            "A PAID order needs an amount.": LACKS_AMOUNT,
            "A PAID order needs a currency.": IS_PAID & pl.col("currency").is_null(),
        }

    def carry(self, states: pl.DataFrame) -> pl.DataFrame:
        is_sale = pl.col("payment_status").is_in(["PAID", "REFUNDED"])
        is_sale &= pl.all_horizontal(pl.col("amount", "currency").is_not_null())
        # The latest sale so far, which may be the previous object's.
        sale = pl.when(is_sale).then(pl.col(OBJECT, "amount", "currency")).forward_fill()
        return states.with_columns(
            sale.name.prefix("sale_"),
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
        increments.add_rows(
            rows.filter(is_order, pl.col(f"sale_{OBJECT}") == pl.col(OBJECT)),
            "order_sales",
            pl.col("sale_currency"),
            decimal_value=pl.col("sale_amount"),
        )

    def _with_stored_amount(self, ids: pl.Series) -> list[int]:
        """An amount that cannot be read exactly is null in a frame, like a missing one."""
        texts = self.history.values_list("pk", Cast("amount", TextField()))
        return [key for key, text in rows_with(texts, "pk", ids) if text and text.strip()]
