"""A file's statements: what it says of each order, and of each dated refund.

Statements are stored with their import. An order's history is worked out from all the statements
about it, so it does not depend on the order of the files, and an import can be undone.
"""

import polars as pl

from sources import catalog
from sources.importing.fingerprints import fingerprint
from sources.importing.numbers import MONEY, as_money, share_of
from sources.importing.sales.columns import REFUND, REFUNDS, STATED
from sources.importing.sales.layouts import PLAIN, Layout
from sources.importing.sales.lines import GROUP, MAX_FIGURE
from sources.importing.sales.meaning import EXTRA_CHARGES, ORDER_DISCOUNTS, TAX, Meaning, charge
from sources.importing.table import because
from sources.importing.times import UTC_TIME

# Wider than a catalog id: lines run into millions, and two with one id would be one.
FIRST_LINE_ID = 2**62
LINE = {
    "order_item_id": pl.Int64,
    "product_id": pl.Int64,
    "item_code": pl.String,
    "name": pl.String,
    "quantity": pl.Int64,  # negative for what a refund takes back
    "refunded_quantity": pl.Int64,
    "value": MONEY,  # the lines' values add up to the amount
}
# Null means that the file does not say.
STATEMENT = {
    "order_id": pl.String,
    "time": UTC_TIME,
    "is_refund": pl.Boolean,
    "payment_status": pl.String,
    "currency": pl.String,
    "amount": MONEY,  # of a refund: the goods in it
    "tax": MONEY,
    "total": MONEY,  # with tax and shipping
    "refunded_amount": MONEY,  # of the goods, and not yet limited to them
    "is_itemized": pl.Boolean,
    "has_net_units": pl.Boolean,  # returned units are taken off the quantities already
    "role": pl.String,
    "overrules": pl.Boolean,  # it voids what earlier imports said
    "lines": pl.List(pl.Struct(LINE)),
}
# A statement has all of its order's lines, is known to lack some, or adds to another's.
WHOLE, PART, ADDITION = "whole", "part", "addition"
PRECEDENCE = ["PAID", "REFUNDED", "UNPAID", "CANCELLED", REFUND]


def statements_of(
    lines: pl.DataFrame, meaning: Meaning, layout: Layout
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Takes `grouped` lines. Returns statements, and the lines with any reason to reject them."""
    lines = meaning.in_money(_with_order_status(lines, meaning))
    is_unpriced = pl.coalesce("line_total", *STATED).is_null() & meaning.is_itemized
    is_owed = (pl.col("order_status").fill_null("PAID") == "PAID") & (pl.col("quantity") != 0)
    is_unpriced &= is_owed & ~pl.col("is_tip")
    lines = lines.with_columns(reason=because(is_unpriced, "it has no price"))
    is_good = pl.col("reason").is_null()
    good = _with_values(lines.filter(is_good), meaning)
    orders = _with_money(meaning.orders(good, *_aggregates(meaning)), meaning, layout)
    flawed = orders.filter(pl.col("flaw").is_not_null()).select(*GROUP, "flaw")
    if flawed.height:
        lines = lines.join(flawed, on=GROUP, how="left", nulls_equal=True, maintain_order="left")
        lines = lines.with_columns(reason=pl.coalesce("reason", "flaw"))
    lacks_lines = pl.col("order_id").is_in(lines.filter(~is_good)["order_id"].implode())
    orders = orders.filter(pl.col("flaw").is_null()).with_columns(
        role=pl.when(lacks_lines | pl.col("is_short")).then(pl.lit(PART)).otherwise(pl.lit(WHOLE)),
        is_itemized=pl.lit(meaning.is_itemized),
        has_net_units=pl.lit(meaning.has_net_units),
        overrules=pl.lit(False),
    )
    return _with_lines(orders, good), lines


def _with_order_status(lines: pl.DataFrame, meaning: Meaning) -> pl.DataFrame:
    """Where lines differ, those that are not paid leave a paid order, and refunded ones go back."""
    status, quantity = pl.col("payment_status"), pl.col("quantity")
    if lines["payment_status"].null_count() == lines.height:
        return lines.with_columns(order_status=status)
    ranked = pl.Enum(PRECEDENCE)
    lines = lines.with_columns(order_status=status.cast(ranked).min().over(GROUP).cast(pl.String))
    is_paid = pl.col("order_status") == "PAID"
    is_void = (is_paid & status.is_in(["UNPAID", "CANCELLED"])).fill_null(False)
    voided = ["quantity", "gross", "line_total", "line_discount", *meaning.by_line]
    return lines.with_columns(
        *(pl.when(is_void).then(0).otherwise(column).alias(column) for column in voided),
        refunded_quantity=pl.when(is_paid, status == "REFUNDED")
        .then(quantity)
        .otherwise("refunded_quantity"),
    )


def _with_values(lines: pl.DataFrame, meaning: Meaning) -> pl.DataFrame:
    """A line's `value` weighs its share of the order."""
    own = [pl.col(column).abs().fill_null(0) for column in meaning.by_line & {"discount"}]
    off = pl.sum_horizontal(pl.col("discount_percent").fill_null(0), *own)
    is_due = ORDER_DISCOUNTS in meaning.less["line_total"]
    stated = [column for column in STATED if column in meaning.by_line]
    value = pl.coalesce(*stated, pl.col("line_total") - (off if is_due else 0), "quantity")
    return lines.with_columns(value=value)


def _aggregates(meaning: Meaning) -> list[pl.Expr]:
    value, quantity = pl.col("value").cast(pl.Float64), pl.col("quantity").cast(pl.Float64)
    returned = (pl.col("refunded_quantity").cast(pl.Float64) / quantity).clip(upper_bound=1)
    once = {c: pl.col(c).replace(0, None) for c in meaning.levelled if c not in meaning.by_line}
    differing = [
        pl.when(cells.min() != cells.max()).then(pl.lit(f"its order's lines differ in {column}"))
        for column, cells in {**once, "currency": pl.col("currency")}.items()
    ]
    return [
        pl.col("time").first(),
        pl.col("currency").max(),
        pl.col("order_status").first(),
        (pl.col("cancelled_at").count() > 0).alias("is_cancelled"),
        (pl.col("item_code").count() == 0).alias("has_no_lines"),
        value.sum().alias("values"),
        pl.when(quantity > 0).then(value * returned).sum().alias("returned_values"),
        pl.col("unit_price").abs().replace(0, None).min().alias("lowest_price"),
        pl.coalesce(differing).alias("flaw"),
    ]


def _with_money(orders: pl.DataFrame, meaning: Meaning, layout: Layout) -> pl.DataFrame:
    if "subtotal" in layout.discounted:
        # What the subtotal does not show of the discount came off the shipping.
        on_goods = pl.col("gross") - pl.col("subtotal")
        waived = (pl.col("discount") - on_goods).clip(lower_bound=0).fill_null(0)
        orders = orders.with_columns((pl.col("shipping") - waived).clip(lower_bound=0))
    amount, total, status = pl.col("amount"), pl.col("total"), pl.col("order_status")
    extras = charge(EXTRA_CHARGES) + charge(TAX)
    # A refund of a sum alone does not say how much of that was goods.
    is_bare = pl.sum_horizontal(pl.col("amount", "subtotal", "line_total").abs(), extras.abs()) == 0
    lowest = pl.col("subtotal").replace(0, None)
    orders = (
        orders.with_columns(subtotal=pl.when(total < 0).then(lowest).otherwise("subtotal"))
        .with_columns(amount=as_money(meaning.goods()), is_bare=is_bare, extras=extras)
        .with_columns(
            is_refund=pl.col("refund_time").is_not_null() | (amount < 0).fill_null(False),
            tax=as_money(charge(TAX)),
        )
    )
    is_refund, given_back = pl.col("is_refund"), _given_back()
    whole = pl.coalesce(total, amount + pl.col("extras"))
    orders = orders.with_columns(refunded_amount=_refunded_goods(meaning))
    refunded = pl.col("refunded_amount")
    is_all_back = pl.when(given_back > 0).then(given_back >= whole).otherwise(refunded >= amount)
    is_all_back &= (status.fill_null("PAID") == "PAID") & (amount > 0)
    is_void = is_refund & status.is_in(["UNPAID", "CANCELLED"])
    shown = pl.col("line_total") + pl.max_horizontal(given_back, refunded, 0)
    is_short = (shown < amount * 98 / 100) & (layout is not PLAIN)
    needs_money = (status.fill_null("PAID") == "PAID") | is_refund
    orders = orders.with_columns(reason="flaw")
    for condition, reason in [
        (pl.col("time").is_null(), "its order has no date"),
        (status.is_null() & ("payment_status" in meaning.present), "its order has no status"),
        (needs_money & pl.col("currency").is_null(), "its order has no currency"),
        (needs_money & amount.is_null(), "its order has no amount"),
        (amount.abs() >= MAX_FIGURE, "a figure is too large"),
    ]:
        orders = orders.with_columns(reason=because(condition, reason))
    return orders.with_columns(
        flaw="reason",
        is_void=is_void.fill_null(False),
        is_short=pl.col("has_no_lines") | is_short.fill_null(False),
        payment_status=pl.when(is_all_back | (status == "REFUNDED"))
        .then(pl.lit("REFUNDED"))
        .when("is_cancelled")
        .then(pl.lit("CANCELLED"))
        .otherwise(status),
        amount=pl.when(is_void)
        .then(0)
        .when(~is_refund)
        .then(amount)
        .when(~pl.col("is_bare") | total.is_null())
        .then(amount.abs())
        .cast(MONEY),
        total=as_money(
            pl.when(~is_refund).then(whole).when(is_void).then(0).otherwise(total.abs())
        ),
    )


def _given_back() -> pl.Expr:
    """All that the buyer got back. A total after refunds of 0 is one that was never adjusted."""
    left = pl.col("total_after_refunds").replace(0, None)
    return pl.coalesce(
        pl.col("refunded_amount").abs(), (pl.col("total") - left).clip(lower_bound=0)
    )


def _refunded_goods(meaning: Meaning) -> pl.Expr:
    """A refund without its tax, or else the value of the units that went back."""
    amount, given_back = pl.col("amount"), _given_back()
    less_shipping = given_back - pl.col("refunded_shipping").abs().fill_null(0)
    stated = pl.coalesce(
        as_money(less_shipping - pl.col("refunded_tax").abs()),
        share_of(less_shipping, amount, amount + pl.col("tax")),
    )
    returned = share_of(amount, pl.col("returned_values"), pl.col("values"))
    returned = pl.when(pl.col("returned_values") > 0).then(returned)
    if meaning.has_net_units and meaning.present.isdisjoint(REFUNDS):
        missing = amount - pl.col("line_total")  # the lines show only what was kept
        returned = pl.when(missing * 2 >= pl.col("lowest_price")).then(as_money(missing))
    says_none = 0 if meaning.present & {"refunded_quantity", "total_after_refunds"} else None
    return as_money(
        pl.when(returned.is_between(stated, given_back) | (given_back.fill_null(0) == 0))
        .then(pl.coalesce(returned, stated, says_none))
        .otherwise(stated)
        .clip(lower_bound=0)
    ).fill_null(0 if "refunded_amount" in meaning.present else pl.lit(None))


def _units(column: pl.Expr) -> pl.Expr:
    return column.round(0, mode="half_away_from_zero").cast(pl.Int64)


def _with_lines(orders: pl.DataFrame, lines: pl.DataFrame) -> pl.DataFrame:
    orders = orders.with_row_index("statement")
    of_order = orders.filter(~pl.col("is_void")).select(
        *GROUP, "statement", "is_refund", "sign", order_amount="amount"
    )
    quantity, value = pl.col("quantity"), pl.col("value")
    lines = (
        lines.select(*GROUP, "item_code", "name", "quantity", "refunded_quantity", "value")
        .drop_nulls("item_code")
        .join(of_order, on=GROUP, nulls_equal=True, maintain_order="left")
        # A refund's packed cell may repeat the order's products after what went back.
        .filter(pl.col("refund_line").is_null() | (quantity < 0))
    )
    goes_back = pl.col("is_refund") & ((value < 0) | (pl.col("sign") > 0) & (value > 0))
    codes = catalog.ids_of([("product", code) for code in lines["item_code"].unique()])
    ids = {code: item_id for (_, code), item_id in codes.items()}
    occurrence = pl.int_range(pl.len()).over("statement", "item_code").cast(pl.String)
    keys = lines.select(pl.concat_str("order_id", "item_code", occurrence, separator="\0"))
    rest = pl.col("order_amount") - as_money(value).sum().over("statement")
    lines = lines.with_columns(
        order_item_id=(fingerprint(keys.to_series()) % FIRST_LINE_ID).cast(pl.Int64)
        + FIRST_LINE_ID,
        product_id=pl.col("item_code").replace_strict(ids, default=None, return_dtype=pl.Int64),
        quantity=_units(pl.when(goes_back).then(-quantity.abs()).otherwise(quantity)),
        refunded_quantity=_units(pl.col("refunded_quantity")),
        value=as_money(
            value + pl.when(pl.col("statement").is_first_distinct()).then(rest).otherwise(0)
        ),
    )
    listed = lines.group_by("statement").agg(lines=pl.struct(*LINE))
    return orders.join(listed, on="statement", how="left", maintain_order="left").select(*STATEMENT)
