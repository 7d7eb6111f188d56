"""Files that name items."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from sources import catalog
from sources.importing.importer import Batch, Importer
from sources.importing.records import match_headers
from sources.importing.summary import Summary
from sources.importing.table import Cell, because
from sources.models import Import, Item
from sources.models.catalog import MAX_ITEM_TYPE

CELLS = {"item_type": Cell.CODE, "item_id": Cell.INTEGER, "code": Cell.KEY, "name": Cell.NAME}
SPELLINGS = {
    "item_type": ["item_type", "type"],
    "item_id": ["item_id"],
    "code": ["code", "item_code", "sku"],
    "name": ["name", "item_name", "title"],
}


class ItemImporter(Importer):
    def prepare(self) -> None:
        match = partial(match_headers, spellings=SPELLINGS, mapped=self.mapped(CELLS))
        table = self._table = self.open_table(match, CELLS)
        table.require("item_type")
        table.require("item_id", "code")
        self.load(table, CELLS)

    def batches(self) -> Iterator[Batch]:
        for frame in self._table.frames():
            frame = self._table.completed(frame).with_columns(
                pl.col("item_type").str.to_lowercase(),
                pl.col("name").fill_null(""),
            )
            type_length = pl.col("item_type").str.len_chars().fill_null(0)
            for condition, reason in [
                (
                    ~type_length.is_between(1, MAX_ITEM_TYPE),
                    f"item_type needs 1 to {MAX_ITEM_TYPE} characters",
                ),
                (pl.col("item_id") <= 0, "item_id is not above 0"),
                (pl.col("item_id").is_null() & pl.col("code").is_null(), "it has no id or code"),
            ]:
                frame = frame.with_columns(reason=because(condition, reason))
            yield Batch.sorted_out(frame)

    def add(self, rows: pl.DataFrame, summary: Summary, record: Import | None) -> None:
        changed = catalog.changes(
            Item(**row, import_id=record.pk if record else None)
            for row in rows.select(*CELLS).iter_rows(named=True)
        )
        summary.count("items", len(changed))
        summary.known += rows.height - len(changed)
        if record:
            catalog.save(changed)
