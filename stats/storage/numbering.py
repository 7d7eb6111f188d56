"""Gives each visitor a small number, by a keyed hash. No address or user id is stored."""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property, partial

import polars as pl

from stats import sql
from stats.models import Visitor, VisitorDictionary
from stats.storage.store import Write
from stats.storage.unsaved import Unsaved

#: The rows of VisitorDictionary. Two appenders cannot share one, as each has its own fence.
OF_VISITOR_SETS, OF_FACTS = 1, 2


class Numbering:
    def __init__(self, dictionary: int) -> None:
        self._pk = dictionary
        #: By digest: the number, and the digest of the address alone.
        self._new: Unsaved[int, tuple[int, int | None]] = Unsaved()

    def digests(self, identities: Iterable[str]) -> list[int]:
        keyed = hashlib.blake2b(key=bytes(self._dictionary.hash_key), digest_size=8)
        digests = []
        for identity in identities:
            hasher = keyed.copy()
            hasher.update(identity.encode())
            digests.append(int.from_bytes(hasher.digest(), signed=True))
        return digests

    def numbers(self, digests: list[int], addresses: Sequence[int] | None = None) -> list[int]:
        known: dict[int, int] = {}
        for part in sql.in_parts(Visitor.objects.all(), "pk", pl.Series(digests, dtype=pl.Int64)):
            known.update(part.values_list("digest", "number"))
        for new in self._new.maps:
            known.update((digest, new[digest][0]) for digest in new.keys() & digests)
        new, dictionary = self._new.maps[0], self._dictionary
        for at, digest in enumerate(digests):
            if digest not in known:
                dictionary.size = known[digest] = dictionary.size + 1
                new[digest] = dictionary.size, addresses[at] if addresses else None
        return list(map(known.__getitem__, digests))

    def take_changes(self) -> list[Write]:
        """A number that nothing holds yet does no harm, so these may be saved at any time."""
        return self._new.take(partial(_save, copy(self._dictionary))) if self._new.maps[0] else []

    @cached_property
    def _dictionary(self) -> VisitorDictionary:
        stored = VisitorDictionary.objects.filter(pk=self._pk).first()
        return stored or VisitorDictionary(pk=self._pk, hash_key=secrets.token_bytes(32))


def _save(dictionary: VisitorDictionary, new: dict[int, tuple[int, int | None]]) -> None:
    numbers, addresses = zip(*new.values(), strict=True)
    columns = {"digest": list(new), "number": numbers, "address": addresses}
    sql.insert(Visitor, pl.DataFrame(columns, dict.fromkeys(columns, pl.Int64)).sort("digest"))
    dictionary.save()
