"""Sales files, whose lines become orders, order items and catalog items."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from math import ceil

import polars as pl
from django.utils import timezone

from sources import catalog
from sources.importing.holding import hold
from sources.importing.importer import Batch, Importer
from sources.importing.insert import insert
from sources.importing.naming import name_items
from sources.importing.problems import CannotImport, stop_for
from sources.importing.sales.clashes import Clashes
from sources.importing.sales.deciding import Decision
from sources.importing.sales.earlier import IN_HAND, Earlier, Rows, by_pile, with_origin
from sources.importing.sales.file import SalesFile
from sources.importing.sales.missing import missing_rows
from sources.importing.sales.standing import lines_of, ranked
from sources.importing.sales.statements import statements_of
from sources.importing.sales.timeline import timeline
from sources.models import Import, Order, OrderItem

LINES_PER_PILE = 25_000
REJECTED = -1


class SalesImporter(Importer):
    """An order's lines may be anywhere in the file, so they are dealt into piles by order."""

    history_kinds = ("orders", "order-items")

    def prepare(self) -> None:
        file = self._file = SalesFile(self)
        self._piles, self._lines = ceil(file.table.rows / LINES_PER_PILE), self.new_spool()
        self._statements, self._clashes = self.new_spool(), Clashes(self.options)
        self._named: set[catalog.Key] = set()
        hashes = self._deal()
        files = {self.source.opening(): self.reading["digest"]}
        self._earlier = Earlier(hashes, self._piles, self.new_spool(), files)
        decision = Decision(file.layout, file.table.columns, self.options)
        good = (lines.filter(pl.col("reason").is_null()) for _, lines in self._grouped("Checking"))
        decision.make(good if self._piles else (), file.mapped, is_packed=file.is_packed)
        if file.has_doubtful_tax:
            decision.ask("line_total", "tax")
        meaning = decision.meaning
        self.summary.columns = [(c, h, meaning.described(c)) for c, h, _ in self.summary.columns]
        stop_for(decision.problems)
        unprefixed = [0, 0]
        for pile, lines in self._grouped("Checking"):
            statements, lines = statements_of(lines, meaning, file.layout)
            rejected = Batch.sorted_out(lines).rejected.unique("line", maintain_order=True)
            batch = self.in_period(Batch(statements))
            self.summary.passed_over += batch.passed_over
            self._statements.add(rejected.sort("line"), REJECTED)
            self._statements.add(statements := file.completed(batch.rows), pile)
            far = lines.filter("is_far", pl.col("reason").is_null())["order_id"]
            self._clashes.note("far", far.filter(far.is_in(statements["order_id"].implode())))
            if statements.height and Order.objects.exists():
                self._beside_earlier(statements, pile)
                self._count_unprefixed(statements, lines, unprefixed)
        stop_for(self._clashes.problems())
        if 2 * unprefixed[0] > unprefixed[1]:
            raise CannotImport(
                f"{unprefixed[0]:,} of these orders are in history already without the prefix, and "
                "would count twice. Undo their import first, or leave their days out.",
                "order_prefix",
            )

    def _deal(self) -> pl.Series:
        """Returns the hashes of the order numbers."""
        hashes = [pl.Series(dtype=pl.UInt64)]
        reach, latest = datetime(1900, 1, 1, tzinfo=UTC), self._latest_time()
        for lines in self._file.lines():
            times = pl.concat([lines["issue_date"], lines["updated_at"]])
            reach = max([reach, *times.filter(times <= latest).top_k(1).drop_nulls()])
            hashes.append(lines["order_id"].unique().hash())
            for pile, part in by_pile(lines, self._piles):
                self._lines.add(part, pile)
        self.reading["reach"] = f"{reach:%Y-%m-%d %H:%M:%S} {self._file.table.rows:012}"
        self.reading["digest"] = f"{self.source.digest()} {self.reading.get('sheet', '')}".strip()
        return pl.concat(hashes).rename("hash")

    def _latest_time(self) -> datetime:
        """A mistyped year must not let a file outrank all later ones."""
        days = filter(None, [self.options.day("until"), timezone.localdate() + timedelta(days=1)])
        return datetime.combine(min(days), time.max, timezone.get_default_timezone()).astimezone(
            UTC
        )

    def _grouped(self, step: str) -> Iterator[tuple[int, pl.DataFrame]]:
        for pile in range(self._piles):
            self.source.progress(step, pile / self._piles)
            if parts := list(self._lines.frames(pile)):
                yield pile, self._file.grouped(pl.concat(parts))

    def _count_unprefixed(self, new: pl.DataFrame, lines: pl.DataFrame, counts: list[int]) -> None:
        """Of the orders whose bare number history has at the same time, those of the same amount."""
        if self.options.order_prefix:
            numbers = new.join(lines.select("order_id", "number").unique(), on="order_id")
            stored = self._earlier.rows(numbers["number"].unique()).orders
            stored = stored.unique("order_id", keep="first").select(
                "time", "amount", number="order_id"
            )
            both = numbers.join(stored, on=["number", "time"])
            counts[0] += int((both["amount"] == both["amount_right"].abs()).sum())
            counts[1] += both.height

    def _beside_earlier(
        self, new: pl.DataFrame, pile: int
    ) -> tuple[pl.DataFrame, pl.DataFrame, Rows]:
        """The new statements with their roles, the earlier ones, and the orders' rows in history."""
        order_ids = new["order_id"].unique()
        rows = self._earlier.rows(order_ids)
        earlier = self._earlier.statements(order_ids, pile, rows)
        return self._clashes.settled(with_origin(new, self.reading), earlier), earlier, rows

    def batches(self) -> Iterator[Batch]:
        rejected = self._statements.frames(REJECTED)
        yield from (Batch(pl.DataFrame(), lines) for lines in rejected if lines.height)
        for pile in range(self._piles):
            self.source.progress("Importing", (pile + 1) / self._piles)
            for statements in self._statements.frames(pile):
                yield Batch(statements.with_columns(pile=pile))

    def add(self, rows: pl.DataFrame, record: Import | None) -> None:
        if rows.is_empty():
            return
        new, earlier, stored = self._beside_earlier(rows.drop("pile"), rows["pile"][0])
        stop_for(self._clashes.problems())  # another import may have come in since the check
        statements = pl.concat([new, earlier])
        orders, items = timeline(statements)
        missing = missing_rows(orders, items, stored)
        self._sum_up(statements, orders, stored, missing)
        self.summary.count("items", name_items(self._products(rows), self.kind, record))
        if record:
            self._earlier.save(new, record)
            hold(record.pk, "orders", insert(Order, missing.orders, record.pk))
            hold(record.pk, "order-items", insert(OrderItem, missing.items, record.pk))

    def _products(self, statements: pl.DataFrame) -> dict[catalog.Key, catalog.Label]:
        """Named as most of their lines name them, since tills put remarks in that column too."""
        names = (
            lines_of(statements)
            .group_by("product_id", "item_code", "name")
            .len()
            .sort(pl.col("name").is_not_null(), "len", "name")
            .unique("product_id", keep="last")
        )
        products = {
            ("product", item_id): (code, name or "")
            for item_id, code, name, _ in names.iter_rows()
            if ("product", item_id) not in self._named
        }
        self._named.update(
            key
            for key, (_, name) in products.items()
            if name or "name" not in self._file.table.columns
        )
        return products

    def _sum_up(
        self, statements: pl.DataFrame, states: pl.DataFrame, stored: Rows, missing: Rows
    ) -> None:
        summary, is_new = self.summary, pl.col("import_id") == IN_HAND
        new = statements.filter(is_new)
        summary.count("orders", missing.orders.height)
        summary.count("order-items", missing.items.height)
        changed = pl.concat([missing.orders["order_id"], missing.items["order_id"]]).unique()
        summary.changed_orders += int(changed.is_in(stored.orders["order_id"].implode()).sum())
        summary.known += new.join(missing.orders, on="order_id", how="anti").height
        summary.known += lines_of(new).join(missing.items, on="order_item_id", how="anti").height
        said = ranked(statements).filter(~pl.col("is_refund"))
        best = said.filter(pl.col("order_id").is_first_distinct(), ~is_new)
        outranked = said.filter(is_new).join(best, on="order_id")
        differs = (
            pl.col(c) != pl.col(f"{c}_right")
            for c in ("payment_status", "amount", "refunded_amount")
        )
        summary.outdated_orders += outranked.filter(pl.any_horizontal(differs)).height
        # As `order_revenue` does: a credit note lowers the revenue and is no order.
        paid = states.unique("order_id", keep="last").filter(payment_status="PAID")
        totals = paid.group_by("currency").agg(
            (pl.col("amount") >= 0).sum(), net=(pl.col("amount") - pl.col("refunded_amount")).sum()
        )
        for currency, count, revenue in totals.rows():
            count_so_far, so_far = summary.paid.get(currency, (0, "0"))
            summary.paid[currency] = (count_so_far + count, str(Decimal(so_far) + revenue))
