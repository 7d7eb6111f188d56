"""Who came on each day: a bitmap of small numbers, with no address or user id in clear."""

import hashlib
import secrets
from collections import ChainMap
from collections.abc import Iterable, Mapping
from copy import copy
from datetime import date
from functools import partial

import polars as pl
from pyroaring import BitMap

from stats import sql
from stats.models import Visitor, VisitorDictionary, VisitorSet
from stats.storage.unsaved import Unsaved, Write

_REMEMBERED_IDENTITIES = 200_000
_LOOKUP_SIZE = 20_000


def daily_sets(
    record_type: str, first: date | None = None, last: date | None = None
) -> dict[date, BitMap]:
    stored = VisitorSet.objects.filter(
        record_type=record_type, day__range=(first or date.min, last or date.max)
    )
    return {
        day: BitMap.deserialize(bytes(packed))
        for day, packed in stored.values_list("day", "packed")
    }


class Visitors:
    """Numbers identities and adds them to their days."""

    def __init__(self, *, stored_days: bool = True) -> None:
        self._stored_days = stored_days
        self._dictionary = VisitorDictionary.objects.first() or VisitorDictionary(
            pk=1, hash_key=secrets.token_bytes(32)
        )
        self._numbers: dict[str, int] = {}
        self._new_numbers: Unsaved[int, int] = Unsaved()
        self.changed_sets: Unsaved[tuple[str, date], BitMap] = Unsaved()

    def count(self, visits: pl.DataFrame) -> pl.DataFrame:
        """How many of the visits are the first of their identity, by day and record type."""
        visits = visits.with_columns(identity=_identity(pl.col("record_type"), pl.col("identity")))
        visits = visits.with_columns(number=self._number(visits["identity"].to_list()))
        by_day = visits.group_by("record_type", "day").agg("number")
        sets = ChainMap(self.changed_sets, self._load(by_day))
        firsts = []
        for record_type, day, numbers in by_day.iter_rows():
            before = sets.get((record_type, day), BitMap())
            after = before | BitMap(numbers)
            firsts.append(len(after) - len(before))
            if firsts[-1]:
                after.run_optimize()
                self.changed_sets[record_type, day] = after
        return by_day.select(
            "record_type", statistic_date="day", record_value=pl.Series(firsts, dtype=pl.Int128)
        )

    def take_new_numbers(self) -> Write:
        return partial(_write_numbers, copy(self._dictionary), self._new_numbers.take())

    def take_changed_sets(self) -> Write:
        return partial(_write_sets, self.changed_sets.take())

    def rekey(self, record_type: str, stand_ins: Mapping[str, str]) -> None:
        """Hands each identity's number to its stand-in, so that a recount finds the same sets."""
        for pair in stand_ins.items():
            names = pl.select(_identity(pl.lit(record_type), pl.lit(pl.Series(pair))))
            old, new = self._digests(names.to_series())
            Visitor.objects.filter(digest=old).update(digest=new)

    def _number(self, identities: list[str]) -> pl.Series:
        if len(self._numbers) > _REMEMBERED_IDENTITIES:
            self._numbers.clear()
        strangers = [name for name in dict.fromkeys(identities) if name not in self._numbers]
        digests = self._digests(strangers)
        stored = self._look_up(digests)
        for numbers in self._new_numbers.maps:
            stored.update((digest, numbers[digest]) for digest in numbers.keys() & digests)
        new_numbers = self._new_numbers.maps[0]
        for name, digest in zip(strangers, digests, strict=True):
            if (number := stored.get(digest)) is None:
                self._dictionary.size += 1
                number = stored[digest] = new_numbers[digest] = self._dictionary.size
            self._numbers[name] = number
        return pl.Series(list(map(self._numbers.__getitem__, identities)), dtype=pl.Int64)

    def _digests(self, identities: Iterable[str]) -> list[int]:
        keyed = hashlib.blake2b(key=bytes(self._dictionary.hash_key), digest_size=8)
        digests = []
        for identity in identities:
            hasher = keyed.copy()
            hasher.update(identity.encode())
            digests.append(int.from_bytes(hasher.digest(), signed=True))
        return digests

    def _look_up(self, digests: list[int]) -> dict[int, int]:
        found: dict[int, int] = {}
        for part in pl.DataFrame({"digest": digests}).sort("digest").iter_slices(_LOOKUP_SIZE):
            stored = Visitor.objects.filter(sql.IsOneOf("pk", part["digest"]))
            found.update(stored.values_list("digest", "number"))
        return found

    def _load(self, by_day: pl.DataFrame) -> dict[tuple[str, date], BitMap]:
        if not self._stored_days:
            return {}
        stored = VisitorSet.objects.filter(
            record_type__in=set(by_day["record_type"]), day__in=set(by_day["day"])
        )
        return {(s.record_type, s.day): s.numbers for s in stored}


def _write_numbers(dictionary: VisitorDictionary, numbers: dict[int, int]) -> None:
    if numbers:
        entries = pl.DataFrame({"digest": list(numbers), "number": list(numbers.values())})
        sql.insert(Visitor, entries.sort("digest"))
        dictionary.save()


def _write_sets(sets: dict[tuple[str, date], BitMap]) -> None:
    for kind in {record_type for record_type, _ in sets}:
        days = [day for record_type, day in sets if record_type == kind]
        VisitorSet.objects.filter(record_type=kind, day__in=days).delete()
    sql.insert_blobs(
        [
            VisitorSet(record_type=record_type, day=day, packed=numbers.serialize())
            for (record_type, day), numbers in sets.items()
        ]
    )


def _identity(record_type: pl.Expr, name: pl.Expr) -> pl.Expr:
    return pl.concat_str(record_type, name, separator=" ")
