"""Exports that pack all of an order's products, or its refunds, into the cells of one line."""

import polars as pl

from sources.importing.formats import numbers
from sources.importing.formats.table import because

# "name:Mug|sku:M1|quantity:2|total:18.00;name:..." or "2x Mug, 1x Cap", with a multiplication sign
NEXT_PRODUCT = r";\s*((?:id|name)[:=])|,\s*(-?[0-9.]+\s*(?:\u00d7|x ))"
COUNTED = r"^'?(-?[0-9.]+)\s*(?:\u00d7|x )\s*(.*)$"
# "amount:5.00|reason:Chipped|date:...;amount:..."
REFUND = r"(?:^|;)\s*amount:-?[0-9]+(?:\.[0-9]+)?"


def refunded_in(refunds: pl.Expr) -> pl.Expr:
    amount = pl.element().str.extract("([0-9.]+)").cast(numbers.NUMBER, strict=False)
    return refunds.str.extract_all(REFUND).list.eval(amount).list.sum()


def _part(key: str) -> pl.Expr:
    value = pl.col("product").str.extract(rf"(?:^|\|)\s*{key}[:=]([^|]*)").str.strip_chars()
    return pl.when(value != "").then(value)


def unpacked(lines: pl.DataFrame, cells: list[str]) -> pl.DataFrame:
    """One row for each product. The line's own total stays on the first of them."""
    joined = pl.concat_str(cells, separator="\0", ignore_nulls=True)
    products = joined.str.replace_all(NEXT_PRODUCT, "\0${1}${2}").str.split("\0")
    rows = lines.with_columns(product=products).drop(cells).explode("product")
    product = pl.col("product")
    rows = rows.with_columns(
        item_code=_part("sku"),
        name=pl.coalesce(_part("name"), product.str.extract(COUNTED, 2)),
        quantity=pl.coalesce(_part("quantity"), product.str.extract(COUNTED, 1)),
        own_total=_part("total").cast(numbers.NUMBER, strict=False),
    )
    is_unread = (product != "") & pl.coalesce("item_code", "name").is_null()
    shared_total = pl.col("line_total") * pl.col("line").is_first_distinct().cast(pl.Int8)
    return rows.with_columns(
        numbers.read(rows["quantity"], "point").alias("quantity"),
        reason=because(is_unread.all().over("line"), "its list of products cannot be read"),
        line_total=pl.coalesce(shared_total.cast(numbers.NUMBER), "own_total"),
    )
