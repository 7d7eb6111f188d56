"""What a row of a table is known by, also when it is exported again with other columns."""

from collections.abc import Iterable
from functools import partial
from itertools import accumulate

import polars as pl

from sources import catalog
from sources.importing import holding
from sources.importing.fingerprints import KnownRows, fingerprint
from sources.importing.formats.times import UTC_TIME
from sources.importing.stored_rows import stored_rows
from sources.importing.storing import with_item_ids, with_trimmed_links
from sources.models import HISTORY_KINDS, Fingerprints


class Identities:
    """Serves one pass over one file."""

    def __init__(self, columns: Iterable[str]) -> None:
        self._columns = sorted(columns)
        self._undated_so_far = 0

    def of(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Each row's `hash` and `time`. Made of values, so a file saved another way is the same."""
        values = rows.with_columns(pl.selectors.datetime().dt.epoch("us"))
        named = (f"{name}=" + pl.col(name).cast(pl.String) for name in self._columns)
        texts = values.select(pl.concat_str(named, separator="\0", ignore_nulls=True))
        hashes = fingerprint(texts.to_series())
        times = [name for name in ("issue_date", "created_at") if name in self._columns]
        time = rows.with_columns(time=pl.coalesce(*times, pl.lit(None, UTC_TIME)))["time"]
        # Equal rows without a time are common, so such a row is known by all those before it.
        if len(undated := time.is_null().arg_true()):
            _, *sums = accumulate(hashes.gather(undated), initial=self._undated_so_far)
            hashes.scatter(undated, pl.Series([n % 2**64 for n in sums], dtype=pl.UInt64))
            self._undated_so_far = sums[-1]
        return pl.DataFrame([hashes, time])


class OtherExports:
    """Earlier files with other columns. Where one file has all of the other's, those decide."""

    def __init__(self, kind: str, ours: set[str]) -> None:
        blocks = Fingerprints.objects.filter(kind=kind).exclude(columns="")
        self._model = HISTORY_KINDS[kind]
        self._others: list[tuple[KnownRows, Identities | None]] = []
        self._wider: list[KnownRows] = []
        # History has neither the source's own id nor an item's code, and may move `created_at`.
        self._stored = ours - {"id", "item_code", "created_at" if "issue_date" in ours else ""}
        if "item_code" in ours:
            self._stored.add(catalog.ITEM_COLUMNS[self._model].name)
        self._as_stored = Identities(self._stored)
        for columns in sorted(blocks.values_list("columns", flat=True).distinct()):
            theirs = set(columns.split())
            if theirs > ours:
                rehashed = partial(self._rehashed, Identities(self._stored))
                self._wider.append(KnownRows(kind, columns, rehashed))
            elif theirs != ours:
                narrowed = Identities(theirs) if theirs < ours else None
                self._others.append((KnownRows(kind, columns), narrowed))

    def ids_of(self, rows: pl.DataFrame, found: pl.Series) -> pl.Series:
        for known, narrowed in self._others:
            found = known.ids_of(rows, found)  # an empty column is no part of a hash
            found = known.ids_of(narrowed.of(rows), found) if narrowed else found
        if self._wider:
            stored = with_trimmed_links(with_item_ids(rows, self._model, catalog.ids_of))
            identities = self._as_stored.of(stored)
            for known in self._wider:
                found = known.ids_of(identities, found)
        return found

    def _rehashed(self, identities: Identities, block: Fingerprints) -> pl.DataFrame:
        ids = holding.unpacked(block.ids)
        history = self._model._default_manager.all()
        rows = stored_rows(history, sorted(self._stored), "pk", ids).sort("id")
        return rows.select("id", identities.of(with_trimmed_links(rows))["hash"])
