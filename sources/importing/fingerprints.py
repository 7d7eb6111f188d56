"""Telling new rows from those that an earlier import brought.

Earlier rows are a multiset of hashes, and each of them answers for one row of the file. So a line
that stands twice in the file and once in history adds one row.
"""

import struct
from collections import defaultdict

import polars as pl
from pyroaring import BitMap
from xxhash import xxh3_64_intdigest

from sources.models import Fingerprints, Import

HASH_BYTES = 8


def fingerprint(identities: pl.Series) -> pl.Series:
    """Unlike polars' own hashes, these stay the same from one version to the next."""
    encoded = identities.cast(pl.Binary).to_list()
    return pl.Series("hash", map(xxh3_64_intdigest, encoded), dtype=pl.UInt64)


def _span(rows: pl.DataFrame) -> tuple[int, int]:
    seconds = pl.col("time").dt.epoch("s").fill_null(0)
    return rows.select(first=seconds.min(), last=seconds.max()).row(0)


def _numbered(hashes: pl.DataFrame) -> pl.DataFrame:
    return hashes.with_columns(occurrence=pl.int_range(pl.len()).over("hash"))


class KnownRows:
    """Serves one pass over one file. Frames need `hash` and `time`."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._spent: dict[int, BitMap] = defaultdict(BitMap)
        self._exhausted: set[int] = set()

    def new_among(self, rows: pl.DataFrame) -> pl.DataFrame:
        if rows.is_empty():
            return rows
        first, last = _span(rows)
        overlapping = Fingerprints.objects.filter(
            kind=self._kind, last_second__gte=first, first_second__lte=last
        )
        for block in sorted(set(overlapping.values_list("pk", flat=True)) - self._exhausted):
            if not rows.is_empty():
                rows = self._without(block, rows)
        return rows

    def _without(self, block: int, rows: pl.DataFrame) -> pl.DataFrame:
        packed = bytes(Fingerprints.objects.values_list("hashes", flat=True).get(pk=block))
        size = len(packed) // HASH_BYTES
        hashes = pl.Series("hash", [packed]).bin.reinterpret(dtype=pl.Array(pl.UInt64, size))
        known = hashes[0].to_frame("hash").with_row_index("position")
        known = known.filter(pl.col("hash").is_in(rows["hash"].implode()))
        if known.is_empty():
            return rows
        spent, key = self._spent[block], ["hash", "occurrence"]
        known = _numbered(known.filter(~pl.col("position").is_in(list(spent))))
        rows = _numbered(rows)
        spent.update(known.join(rows, on=key, how="semi")["position"].to_list())
        if len(spent) == size:
            self._exhausted.add(block)
            del self._spent[block]
        return rows.join(known, on=key, how="anti", maintain_order="left").drop("occurrence")

    def remember(self, rows: pl.DataFrame, record: Import) -> None:
        if rows.is_empty():
            return
        first, last = _span(rows)
        block = Fingerprints.objects.create(
            record=record,
            kind=self._kind,
            first_second=first,
            last_second=last,
            hashes=struct.pack(f"<{rows.height}Q", *rows["hash"].to_list()),
        )
        self._exhausted.add(block.pk)
