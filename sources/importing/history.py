"""Files whose columns are those of a history table."""

from abc import ABC
from collections.abc import Iterator
from functools import partial
from itertools import accumulate

import polars as pl
from django.db import models

from sources import catalog
from sources.importing.fingerprints import KnownRows, fingerprint
from sources.importing.importer import Batch, Importer
from sources.importing.insert import insert
from sources.importing.numbers import as_money
from sources.importing.records import match_headers
from sources.importing.summary import Summary
from sources.importing.table import Cell
from sources.models import HISTORY_KINDS, Import, own_fields
from sources.models.catalog import MAX_ITEM_TYPE
from sources.models.history import REQUIRED_COLUMNS

SPECIAL_CELLS = {
    "order_id": Cell.KEY,
    "cart_id": Cell.KEY,
    "currency": Cell.CODE,
    "action_type": Cell.CODE,
    "payment_status": Cell.CODE,
    "action": Cell.CODE,
    "status": Cell.CODE,
    "item_type": Cell.CODE,
    "term_ids": Cell.KEY,
    "action_time": Cell.MEASURE,
    "scroll_depth": Cell.MEASURE,
}
OTHER_SPELLINGS = {
    "issue_date": ["timestamp", "datetime", "date"],
    "item_code": ["product_code"],
    "referrer": ["referer"],
    "ip_address": ["ip"],
}


def _cell_of(field: models.Field) -> Cell:
    if isinstance(field, models.DateTimeField):
        return Cell.TIME
    if isinstance(field, models.DecimalField):
        return Cell.NUMBER
    plain = Cell.INTEGER if isinstance(field, models.IntegerField) else Cell.TEXT
    return SPECIAL_CELLS.get(field.name, plain)


def with_item_ids(rows: pl.DataFrame, column: catalog.ItemColumn) -> pl.DataFrame:
    """Fills in missing ids from `item_code`, through the catalog."""
    if column.name not in rows.columns:
        rows = rows.with_columns(pl.lit(None, pl.Int64).alias(column.name))
    item_type = pl.lit(column.item_type) if column.item_type else pl.col("item_type")
    rows = rows.with_columns(type=item_type.str.to_lowercase())
    wanted = rows.filter(
        pl.col(column.name).is_null(), pl.col("type").str.len_chars() <= MAX_ITEM_TYPE
    )
    ids = catalog.resolve(wanted.select("type", "item_code").drop_nulls().unique().rows())
    resolved = pl.DataFrame(
        [(*code, item_id) for code, item_id in ids.items()],
        schema={"type": pl.String, "item_code": pl.String, "resolved": pl.Int64},
        orient="row",
    )
    rows = rows.join(resolved, on=["type", "item_code"], how="left", maintain_order="left")
    return rows.with_columns(pl.coalesce(column.name, "resolved"))


class RowImporter(Importer, ABC):
    """Each line is one history row, known by its `hash`."""

    def store_in(self, kind: str) -> None:
        self.history_kinds = (kind,)
        self.model = HISTORY_KINDS[kind]
        self._known = KnownRows(kind)

    def add(self, rows: pl.DataFrame, summary: Summary, record: Import | None) -> None:
        new = self._known.new_among(rows)
        summary.known += rows.height - new.height
        summary.count(self.history_kinds[0], new.height)
        if record:
            if "item_code" in new.columns:
                new = with_item_ids(new, catalog.ITEM_COLUMNS[self.model])
            insert(self.model, new, record.pk)
            self._known.remember(new, record)


class HistoryImporter(RowImporter):
    def prepare(self) -> None:
        self.store_in(self.kind)
        # The source's own `id` is not stored, but it tells two rows apart.
        cells = {field.name: _cell_of(field) for field in own_fields(self.model)} | {
            "id": Cell.TEXT
        }
        required = list(REQUIRED_COLUMNS[self.model])
        if item := catalog.ITEM_COLUMNS.get(self.model):
            cells["item_code"] = Cell.KEY
        spellings = {column: [column, *OTHER_SPELLINGS.get(column, [])] for column in cells}
        match = partial(match_headers, spellings=spellings, mapped=self.mapped(cells))
        table = self._table = self.open_table(match, cells)
        if item and not item.item_type and "item_code" in table.columns:
            required.append("item_type")
        for column in required:
            table.require(column)
        self.load(table, cells)
        if unused := [h for h in table.headers if h and h not in table.columns.values()]:
            self.notes.append(f"Columns left out: {', '.join(unused[:30])}.")
        self._times = [name for name in ("issue_date", "created_at") if name in table.columns]
        if not self._times:
            self.notes.append("The file has no issue_date, so its rows count today.")

    def batches(self) -> Iterator[Batch]:
        undated_so_far = 0
        for frame in self._table.frames():
            batch = Batch.sorted_out(frame)
            rows = batch.rows.with_columns(
                as_money(pl.selectors.decimal().as_expr()),
                time=pl.coalesce(*self._times, pl.lit(None, pl.Datetime("us", "UTC"))),
            )
            hashes = fingerprint(self._identities(rows))
            # Equal rows without a time are common, so such a row is known by all those before it.
            if len(undated := rows["time"].is_null().arg_true()):
                _, *sums = accumulate(hashes.gather(undated), initial=undated_so_far)
                hashes.scatter(undated, pl.Series([n % 2**64 for n in sums], dtype=pl.UInt64))
                undated_so_far = sums[-1]
            batch.rows = rows.with_columns(hashes)
            yield self.in_period(batch)

    def _identities(self, rows: pl.DataFrame) -> pl.Series:
        """Made of the values, not the text, so that a file saved another way is the same file."""
        values = rows.with_columns(pl.selectors.datetime().dt.epoch("us"))
        named = (f"{name}=" + pl.col(name).cast(pl.String) for name in sorted(self._table.columns))
        return values.select(pl.concat_str(named, separator="\0", ignore_nulls=True)).to_series()
