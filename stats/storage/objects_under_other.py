"""Remembers which objects a cap sent to OTHER, so that what they take back leaves it again."""

from functools import cached_property, partial
from hashlib import blake2b

import polars as pl

from stats import sql
from stats.additions import STATE_KEY
from stats.models import ObjectUnderOther
from stats.sql.frames import read_frame
from stats.storage.store import Write


class ObjectsUnderOther:
    """One statistic's. The methods take frames of objects, each with a record type."""

    def __init__(self, key: dict[str, str], *, is_stored: bool) -> None:
        self._key = key
        stored = ObjectUnderOther.objects.filter(**key)
        self._stored = stored if is_stored else stored.none()
        self._added = pl.Series("digest", dtype=pl.Int64)
        self._taken = 0

    def hold(self, objects: pl.DataFrame) -> pl.Series:
        if self._added.is_empty() and not self._has_stored:
            return pl.repeat(False, objects.height, eager=True)
        digests = _digests(objects)
        stored = [
            read_frame(part, ["digest"]) for part in sql.in_parts(self._stored, "digest", digests)
        ]
        return digests.is_in(pl.concat([self._added.to_frame(), *stored])["digest"].implode())

    def add(self, objects: pl.DataFrame) -> None:
        self._added = pl.concat([self._added, _digests(objects)])

    def take_new(self) -> Write:
        new, self._taken = self._added[self._taken :], len(self._added)
        return partial(self._write, new)

    def _write(self, digests: pl.Series) -> None:
        if len(digests):
            key = {name: pl.lit(value) for name, value in self._key.items()}
            sql.insert(ObjectUnderOther, digests.to_frame().with_columns(**key))

    @cached_property
    def _has_stored(self) -> bool:
        return self._stored.exists()


def _digests(objects: pl.DataFrame) -> pl.Series:
    """An object's key may be long, or a person's address."""
    pairs = objects.select(STATE_KEY, "record_type").iter_rows()
    hashes = (blake2b(f"{key}\0{kind}".encode(), digest_size=8).digest() for key, kind in pairs)
    return pl.Series("digest", [int.from_bytes(each, signed=True) for each in hashes], pl.Int64)
