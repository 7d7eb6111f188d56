"""Sales files, whose lines become orders, order items and catalog items."""

from collections.abc import Iterator
from decimal import Decimal
from math import ceil

import polars as pl
from xxhash import xxh3_64_intdigest

from sources import catalog
from sources.importing.importer import Batch, Importer
from sources.importing.insert import insert
from sources.importing.problems import CannotImport
from sources.importing.sales import states
from sources.importing.sales.layouts import CELLS, STATUSES, recognize, status_key
from sources.importing.sales.orders import ORDER_AMOUNTS, line_amount, with_orders
from sources.importing.sales.packed import refunded_in, unpacked
from sources.importing.summary import Summary
from sources.importing.table import Cell, Table, because
from sources.models import Import, Item, Order, OrderItem

LINES_PER_PILE = 25_000
REJECTED_PILE = -1
FIRST_LINE_ID = 2**62
GROUPED_DIGITS = (
    r"^[1-9][0-9]{0,2}(?:[,.\s][0-9]{3})+$"  # an order number that a spreadsheet formatted
)
MAX_FIGURE = 10**13  # times any quantity below it, this stays within the decimal type


class SalesImporter(Importer):
    """An order's lines may be anywhere in the file, so they are dealt into piles by order."""

    history_kinds = ("orders", "order-items")

    def prepare(self) -> None:
        mapped = self.mapped(CELLS)
        table = self.open_table(lambda headers: recognize(headers).match(headers, mapped), CELLS)
        self._layout = recognize(table.headers)
        self._packed = [column for column in table.columns if column.startswith("products")]
        self._require_columns(table)
        self.notes.append(f"Read as {self._layout.name}.")
        self.load(table, CELLS | dict.fromkeys(self._packed, Cell.NAME))
        self._has_status = "payment_status" in table.columns
        self._statuses = self._layout.status_map() | self._given_statuses()
        self._products: set[catalog.Code] = set()
        self._deal(table)

    def _require_columns(self, table: Table) -> None:
        table.require("order_id")
        table.require("issue_date")
        if not self._packed:
            table.require("quantity")
            table.require("item_code", "name")
            table.require("unit_price", "line_total", "amount", "subtotal", "total")
        if "currency" not in table.columns:
            if not self.options.currency.strip():
                raise CannotImport("The file names no currency. Add one, as in --currency USD.")
            self.reading["currency"] = self.options.currency.strip().upper()

    def _given_statuses(self) -> dict[str, str]:
        given = {status_key(k): ours.upper() for k, ours in self.options.pairs("status").items()}
        if wrong := set(given.values()) - set(STATUSES):
            raise CannotImport(f"--status maps to {', '.join(STATUSES)}, not to {min(wrong)}.")
        return given

    def _deal(self, table: Table) -> None:
        self._piles, self._spool = ceil(table.rows / LINES_PER_PILE), self.new_spool()
        latest, unknown = "", set()
        for frame in table.frames("Sorting"):
            batch = Batch.sorted_out(self._judged(table.completed(frame), table))
            self._spool.add(batch.rejected.unique("line", maintain_order=True), REJECTED_PILE)
            theirs = batch.rows["payment_status"].drop_nulls().unique()
            ours = {status: self._statuses.get(status_key(status)) for status in theirs}
            unknown |= {status for status in theirs if not ours[status]}
            latest = max(latest, str(batch.rows["issue_date"].max() or ""))
            lines = self._in_our_terms(batch.rows, ours)
            for (pile,), part in lines.group_by(pl.col("order_id").hash() % self._piles):
                self._spool.add(part, pile)
        if unknown:
            raise CannotImport(
                f"These statuses are not known: {', '.join(map(repr, sorted(unknown)[:20]))}. Say "
                f"what each means, as in --status '{min(unknown)}=PAID'. The choices are "
                f"{', '.join(STATUSES)}."
            )
        self.reading["reach"] = f"{latest[:19]} {table.rows:012}"

    def _judged(self, lines: pl.DataFrame, table: Table) -> pl.DataFrame:
        if self._packed:
            lines = unpacked(lines, self._packed)
        order_id = pl.col("order_id")
        lines = lines.with_columns(
            item_code=pl.coalesce("item_code", "name"),
            refunded_amount=pl.coalesce("refunded_amount", refunded_in(pl.col("refund_items"))),
            order_id=pl.when(order_id.str.contains(GROUPED_DIGITS))
            .then(order_id.str.replace_all("[^0-9]", ""))
            .otherwise(order_id),
        )
        figures = pl.col("quantity", "unit_price", "line_total", *ORDER_AMOUNTS)
        is_product = pl.col("item_code").is_not_null()
        is_priced_by_line = not table.columns.keys() & {"amount", "subtotal", "total"}
        for condition, reason in [
            (pl.col("order_id").is_null(), "it has no order number"),
            (is_product & pl.col("quantity").is_null(), "it has no quantity"),
            (pl.any_horizontal(figures.abs() >= MAX_FIGURE), "a figure is too large"),
        ]:
            lines = lines.with_columns(reason=because(condition, reason))
        lines = lines.with_columns(pl.when(pl.col("reason").is_null()).then(pl.col("quantity")))
        is_unpriced = line_amount().is_null() & is_priced_by_line
        return lines.with_columns(reason=because(is_unpriced, "it has no price"))

    def _in_our_terms(self, lines: pl.DataFrame, ours: dict[str, str | None]) -> pl.DataFrame:
        doubtful = {self._layout.paid_unless_on_delivery} - self._given_statuses().keys()
        status = pl.col("payment_status")
        return lines.with_columns(
            paid_unless_on_delivery=status.is_in([s for s in ours if status_key(s) in doubtful]),
            payment_status=status.replace_strict(ours, default=None, return_dtype=pl.String),
        )

    def batches(self) -> Iterator[Batch]:
        blank_status = self._statuses.get("") if self._has_status else "PAID"
        rejected = self._spool.frames(REJECTED_PILE)
        yield from (Batch(pl.DataFrame(), lines) for lines in rejected if lines.height)
        for pile in range(self._piles):
            if not (parts := list(self._spool.frames(pile))):
                continue
            self.source.progress("Importing", (pile + 1) / self._piles)
            lines = with_orders(pl.concat(parts), self._layout, blank_status)
            currency = pl.coalesce("currency", pl.lit(self.options.currency.strip() or None))
            lines = lines.with_columns(currency=currency.str.to_uppercase())
            for column, lack in [
                ("time", "date"),
                ("payment_status", "status"),
                ("currency", "currency"),
                ("amount", "amount"),
            ]:
                reason = because(pl.col(column).is_null(), f"its order has no {lack}")
                lines = lines.with_columns(reason=reason)
            yield self.in_period(Batch.sorted_out(lines))

    def add(self, rows: pl.DataFrame, summary: Summary, record: Import | None) -> None:
        if rows.is_empty():
            return
        orders = rows.unique("order_id", keep="first", maintain_order=True)
        orders = orders.select("order_id", "time", *states.ORDER_STATE)
        lines = rows.filter(pl.col("item_code").is_not_null())
        items = self._order_items(lines)
        news = states.news(orders, items, self.reading["reach"])
        products = self._new_products(lines)
        _add_up_paid(orders, summary)
        summary.count("orders", news.orders.height)
        summary.count("order-items", news.items.height)
        summary.count(
            "items", len({(p.item_type, p.code or "") for p in products} - self._products)
        )
        self._products |= {(p.item_type, p.code or "") for p in products}
        unchanged = items.join(news.items, on="order_item_id", how="anti")
        summary.known += orders.height - news.orders.height + unchanged.height
        if record:
            catalog.save(products)
            insert(Order, news.orders, record.pk)
            insert(OrderItem, news.items, record.pk)

    def _new_products(self, lines: pl.DataFrame) -> list[Item]:
        """Named as most of their lines name them, since tills put remarks in that column too."""
        names = (
            lines.group_by("item_code", "name")
            .len()
            .sort(pl.col("name").is_not_null(), "len", "name")
        )
        return catalog.changes(
            (
                Item(item_type="product", code=code, name=name or "")
                for code, name, _ in names.unique("item_code", keep="last").iter_rows()
            ),
            rename=False,
        )

    def _order_items(self, lines: pl.DataFrame) -> pl.DataFrame:
        codes = [("product", code) for code in lines["item_code"].unique()]
        known = catalog.find_ids(codes)
        ids = {key[1]: known.get(key) or catalog.generated_id(*key) for key in codes}
        occurrence = pl.int_range(pl.len()).over("order_id", "item_code").cast(pl.String)
        keys = lines.select("order_id", "item_code", occurrence.alias("occurrence")).iter_rows()
        return lines.select(
            "order_id",
            "time",
            "payment_status",
            "quantity",
            pl.col("refunded_quantity").abs(),
            order_item_id=pl.Series([_line_id(*key) for key in keys], dtype=pl.Int64),
            product_id=pl.col("item_code").replace_strict(ids, default=None, return_dtype=pl.Int64),
        )


def _line_id(*parts: str) -> int:
    """Wider than a catalog id: lines run into millions, and two with one id would be one."""
    return FIRST_LINE_ID + xxh3_64_intdigest("\0".join(parts).encode()) % FIRST_LINE_ID


def _add_up_paid(orders: pl.DataFrame, summary: Summary) -> None:
    """As `order_revenue` does: a credit note lowers the revenue and is no order."""
    paid = orders.filter(payment_status="PAID").group_by("currency")
    net = pl.col("amount") - pl.col("refunded_amount")
    for currency, count, revenue in paid.agg(n=(pl.col("amount") >= 0).sum(), net=net.sum()).rows():
        count_so_far, revenue_so_far = summary.paid.get(currency, (0, "0"))
        summary.paid[currency] = (count_so_far + count, str(Decimal(revenue_so_far) + revenue))
