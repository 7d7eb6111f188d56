"""Telling new rows from those that an earlier import brought.

Earlier rows are a multiset of hashes, and each of them answers for one row of the file. So a line
that stands twice in the file and once in history adds one row.
"""

import struct
from collections.abc import Callable
from typing import Any

import polars as pl
from pyroaring import BitMap64
from xxhash import xxh3_64_intdigest

from sources.importing import holding
from sources.importing.lock import import_lock
from sources.models import HISTORY_KINDS, Fingerprints, HeldRows, History, Import
from stats import sql


def fingerprint(identities: pl.Series) -> pl.Series:
    """Unlike polars' own hashes, these stay the same from one version to the next."""
    encoded = identities.cast(pl.Binary).to_list()
    return pl.Series("hash", map(xxh3_64_intdigest, encoded), dtype=pl.UInt64)


def stored_hashes(block: Fingerprints) -> pl.DataFrame:
    """The `hash` and `id` of each of its rows."""
    ids = pl.Series("id", list(holding.unpacked(block.ids)), dtype=pl.Int64)
    packed = pl.Series([bytes(block.hashes)])
    return ids.to_frame().with_columns(
        hash=packed.bin.reinterpret(dtype=pl.Array(pl.UInt64, len(ids)))[0]
    )


def _packed(rows: pl.DataFrame) -> dict[str, Any]:
    return {
        "hashes": struct.pack(f"<{rows.height}Q", *rows["hash"].to_list()),
        "ids": holding.packed(BitMap64(rows["id"].to_list())),
    }


def _span(rows: pl.DataFrame) -> tuple[int, int]:
    seconds = pl.col("time").dt.epoch("s").fill_null(0)
    return rows.select(first=seconds.min(), last=seconds.max()).row(0)


def _occurrences(hashes: pl.Series) -> pl.Series:
    return hashes.to_frame("hash").select(pl.int_range(pl.len()).over("hash")).to_series()


class _SortedHashes:
    """A look-up costs as much as the batch that asks, however many hashes there are."""

    def __init__(self, rows: pl.DataFrame) -> None:
        self._rows = rows.sort("hash", "id").rechunk()
        self.left = rows.height
        # At the first place of each hash: how many of its rows are spent.
        self._spent = pl.zeros(rows.height, pl.Int64, eager=True)

    def unspent(self) -> pl.DataFrame:
        if self.left == self._rows.height:
            return self._rows
        hashes = self._rows["hash"]
        spent = self._spent.gather(hashes.search_sorted(hashes, "left"))
        return self._rows.filter(_occurrences(hashes) >= spent)

    def take(self, wanted: pl.DataFrame) -> pl.DataFrame:
        """`wanted` has `place` and `hash`. Returns the places that are found, with an `id`."""
        hashes = self._rows["hash"]
        found = wanted.with_columns(
            first=hashes.search_sorted(wanted["hash"], "left"),
            end=hashes.search_sorted(wanted["hash"], "right"),
        ).filter(pl.col("first") < pl.col("end"))
        nth = self._spent.gather(found["first"]) + _occurrences(found["hash"])
        found = found.with_columns(nth=nth).filter(pl.col("first") + nth < pl.col("end"))
        last = found.group_by("first").agg(pl.col("nth").max())
        self._spent.scatter(last["first"], last["nth"] + 1)
        self.left -= found.height
        return found.select("place", id=self._rows["id"].gather(found["first"] + found["nth"]))


class KnownRows:
    """Serves one pass over one file, for earlier rows that were known by the same `columns`.

    Frames need `hash` and `time`.
    """

    def __init__(
        self,
        kind: str,
        columns: str = "",
        hashes: Callable[[Fingerprints], pl.DataFrame] = stored_hashes,
    ) -> None:
        self._key, self._hashes = {"kind": kind, "columns": columns}, hashes
        self._blocks = Fingerprints.objects.filter(**self._key)
        self._seen: set[int] = set()
        self._runs: list[_SortedHashes] = []

    def ids_of(self, rows: pl.DataFrame, found: pl.Series | None = None) -> pl.Series:
        """The history id that answers for each row, or null. Those `found` before are kept."""
        ids = pl.repeat(None, rows.height, dtype=pl.Int64, eager=True) if found is None else found
        if ids.has_nulls():
            self._load(*_span(rows))
        for run in self._runs:
            if run.left and ids.has_nulls():
                taken = run.take(rows.select("hash").with_row_index("place").filter(ids.is_null()))
                ids = ids.scatter(taken["place"], taken["id"])
        return ids

    def _load(self, first: int, last: int) -> None:
        """Each block is read once. Runs of like size are merged, so that they stay few."""
        overlapping = self._blocks.filter(last_second__gte=first, first_second__lte=last)
        if not (new := sorted(set(overlapping.values_list("pk", flat=True)) - self._seen)):
            return
        self._seen.update(new)
        rows = pl.concat(map(self._hashes, sql.rows_with(self._blocks.order_by("pk"), "pk", new)))
        while self._runs and self._runs[-1].left <= 2 * rows.height:
            rows = pl.concat([self._runs.pop().unspent(), rows])
        self._runs.append(_SortedHashes(rows))

    def remember(self, rows: pl.DataFrame, ids: BitMap64, record: Import) -> None:
        if ids:
            first, last = _span(rows)
            packed = _packed(rows.select("hash", id=pl.Series(list(ids))))
            block = Fingerprints.objects.create(
                record=record, first_second=first, last_second=last, **self._key, **packed
            )
            self._seen.add(block.pk)


def _rows_among(block: Fingerprints, ids: BitMap64) -> pl.DataFrame:
    return stored_hashes(block).filter(pl.col("id").is_in(list(ids)))


def hand_over(record: Import, kind: str, heirs: dict[int, BitMap64]) -> None:
    """The fingerprints of rows that other imports hold become theirs, and the others go."""
    blocks = record.fingerprints.filter(kind=kind)
    for pk in list(blocks.values_list("pk", flat=True)) if heirs else ():
        block = blocks.get(pk=pk)
        for heir, ids in heirs.items():
            if shared := ids & holding.unpacked(block.ids):
                Fingerprints.objects.create(
                    record_id=heir,
                    kind=kind,
                    columns=block.columns,
                    first_second=block.first_second,
                    last_second=block.last_second,
                    **_packed(_rows_among(block, shared)),
                )
    blocks.delete()


def forget_missing(model: type[History]) -> None:
    """Lets the imported rows that history no longer has be imported again."""
    kind = next(kind for kind, table in HISTORY_KINDS.items() if table is model)
    blocks, missing = Fingerprints.objects.filter(kind=kind), BitMap64()
    with import_lock():
        for pk in list(blocks.values_list("pk", flat=True)):
            ids = holding.unpacked((block := blocks.get(pk=pk)).ids)
            own = model._default_manager.filter(import_id=block.record_id)
            there = own.filter(pk__range=(ids.min(), ids.max())).values_list("pk", flat=True)
            if not (present := ids & BitMap64(there)):
                block.delete()
            elif present != ids:
                blocks.filter(pk=pk).update(**_packed(_rows_among(block, present)))
            missing |= ids - present
        holding.release(HeldRows.objects.filter(kind=kind), missing)
