"""What the money columns of one sales file mean, and the sums that follow from that."""

from dataclasses import dataclass, field

import polars as pl

from sources.importing.formats.numbers import NUMBER
from sources.importing.importers.sales.columns import DISCOUNTS, EXTRAS, LEVELLED, STATED
from sources.importing.importers.sales.reading.lines import GROUP

CHARGES = {
    "line discounts": ["line_discount"],
    "discounts": [*DISCOUNTS, "discount_percent"],
    "shipping, fees and tips": [*EXTRAS, "tip_lines"],
    "tax": ["tax"],
}
LINE_DISCOUNTS, ORDER_DISCOUNTS, EXTRA_CHARGES, TAX = CHARGES
# What an order's amount can be worked out from, best first, and what is then still to come off.
# `gross` is quantity times price.
USUAL_LESS = {
    "amount": frozenset[str](),
    "subtotal": frozenset([ORDER_DISCOUNTS]),
    "total": frozenset([EXTRA_CHARGES, TAX]),
    "line_total": frozenset([ORDER_DISCOUNTS]),
    "gross": frozenset([LINE_DISCOUNTS, ORDER_DISCOUNTS]),
}
ALWAYS_SUMMED = ["line_total", "gross", "line_discount", "discount_percent", "tip_lines"]


def charge(name: str) -> pl.Expr:
    """Of an order. Files write a discount with either sign, and all of a refund as negative."""
    return pl.sum_horizontal(pl.col(*CHARGES[name]).abs().fill_null(0)) * pl.col("sign")


@dataclass
class Meaning:
    #: The columns that the file has.
    present: set[str]
    #: Of the LEVELLED columns, those that each line has its own part of.
    by_line: set[str] = field(default_factory=set)
    less: dict[str, frozenset[str]] = field(default_factory=USUAL_LESS.copy)
    #: What a discount with no % sign is multiplied by to give a percentage. 0 for money.
    percent_scale: dict[str, int] = field(
        default_factory=lambda: {"discount": 0, "line_discount": 0, "discount_percent": 1}
    )
    percent_is_orders: bool = False

    @property
    def levelled(self) -> list[str]:
        return [column for column in LEVELLED if column in self.present]

    @property
    def is_itemized(self) -> bool:
        """Whether an order's amount is only the sum of the lines that the file shows."""
        return self.present.isdisjoint(set(STATED) - self.by_line)

    @property
    def has_net_units(self) -> bool:
        return "kept_quantity" in self.present and "quantity" not in self.present

    def has(self, charge: str) -> bool:
        return not self.present.isdisjoint(CHARGES[charge])

    def in_money(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Turns percentages into money, sets tips apart, and fills in `line_total`."""
        price = pl.coalesce("gross", "line_total", *STATED)
        money = {column: pl.col(column).abs() for column in self.percent_scale}
        rates = dict.fromkeys(money, pl.lit(0, NUMBER))
        for column in self.present & money.keys():
            scale, is_percent = self.percent_scale[column], pl.col(f"{column} is percent")
            rate = pl.when(is_percent).then(money[column]).otherwise(money[column] * scale)
            rates[column] = rate.fill_null(0).clip(upper_bound=100)
            money[column] = pl.when(~is_percent & (scale == 0)).then(money[column])
        rate = rates["discount"] + rates["discount_percent"]
        rate = rate.max().over(GROUP) if self.percent_is_orders else rate
        if self.present.isdisjoint({"unit_price", "line_total", *self.by_line & set(STATED)}):
            price = pl.when(pl.col("line").cum_count().over(GROUP) == 1).then(price)
        own = money["line_discount"].fill_null(0) * price.sign()
        lines = lines.with_columns(
            discount=money["discount"],
            discount_percent=(price * rate / 100).cast(NUMBER),
            line_discount=(own + price * rates["line_discount"] / 100).cast(NUMBER),
        ).with_columns(pl.col("line_total").fill_null(pl.col("gross") - pl.col("line_discount")))
        tip = pl.when("is_tip", "total" not in self.by_line).then("line_total")
        goods = pl.when(~pl.col("is_tip"))
        emptied = ["item_code", "gross", "line_total", *self.by_line.intersection(STATED)]
        return lines.with_columns(*(goods.then(column) for column in emptied), tip_lines=tip)

    @property
    def sources(self) -> list[str]:
        priced = {"gross"} if "unit_price" in self.present else set()
        return [source for source in USUAL_LESS if source in self.present | priced]

    def orders(self, lines: pl.DataFrame, *more: pl.Expr) -> pl.DataFrame:
        """The money of each GROUP of lines, with its `sign` and any more aggregates."""
        sums = map(self._of_order, [*ALWAYS_SUMMED, *self.levelled])
        orders = lines.group_by(GROUP, maintain_order=True).agg(*sums, *more)
        absent = (pl.lit(None, NUMBER).alias(c) for c in LEVELLED if c not in self.present)
        is_negative = pl.coalesce(*STATED, "line_total") < 0
        return orders.with_columns(absent).with_columns(
            sign=pl.when(is_negative).then(-1).otherwise(1)
        )

    def _of_order(self, column: str) -> pl.Expr:
        cells = pl.col(column)
        if column in self.by_line or column in ALWAYS_SUMMED:
            return pl.when(cells.count() > 0).then(cells.sum())
        # It stands on each line, or on one beside blanks or zeros.
        return pl.when(cells.max() > 0).then(cells.max()).otherwise(cells.min())

    def goods_from(self, source: str) -> pl.Expr:
        return pl.col(source) - pl.sum_horizontal(0, *map(charge, sorted(self.less[source])))

    def goods(self) -> pl.Expr:
        """What the goods cost after discounts, without tax and shipping."""
        amount, subtotal, total, lines, _ = map(self.goods_from, USUAL_LESS)
        # A subtotal may include tax, and a total may include duties: the lower has neither.
        sign = pl.col("sign")
        return pl.coalesce(amount, pl.min_horizontal(subtotal * sign, total * sign) * sign, lines)

    def described(self, column: str) -> str:
        words = []
        if scale := self.percent_scale.get(column):
            words.append("a percentage" if scale == 1 else "a share of the price, so 0.1 is 10%")
        elif column in ("line_total", "line_discount"):
            words.append("by line")
        elif column in LEVELLED:
            words.append("by line" if column in self.by_line else "once for the order")
        source = "gross" if column == "unit_price" else column
        used = self.sources[:2] if self.sources[:2] == ["subtotal", "total"] else self.sources[:1]
        if source in used:
            less = self.less[source] if source != "gross" else self.less["line_total"]
            off = "".join(f", less {name}" for name in CHARGES if name in less and self.has(name))
            which = "gives the order's amount" + " if lower" * (source != used[0])
            words.append(f"{'times quantity ' * (source == 'gross')}{which}{off}")
        return "; ".join(words)
