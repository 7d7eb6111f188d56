"""The cap that sends a statistic's rare record types to OTHER."""

import json
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from functools import partial

import polars as pl

from stats import sql
from stats.declarations import Scope, Statistic
from stats.frames import read_frame
from stats.models import Candidates, KnownType
from stats.unsaved import Unsaved, Write

OTHER = "OTHER"
SIGHTINGS_TO_ADMIT = 20
CANDIDATES_A_DAY = 10_000
ADMISSIONS_A_DAY = 100


@dataclass
class _Day:
    admitted: int = 0
    sightings: dict[str, int] = field(default_factory=dict)

    def admits(self, record_type: str) -> bool:
        seen = self.sightings.get(record_type, 0) + 1
        is_full = seen == 1 and len(self.sightings) >= CANDIDATES_A_DAY
        if is_full or self.admitted >= ADMISSIONS_A_DAY:
            return False
        self.sightings[record_type] = seen
        if seen < SIGHTINGS_TO_ADMIT:
            return False
        self.admitted += 1
        return True

    def pack(self) -> bytes:
        # Sorted names share their beginnings, which is what compresses.
        names = sorted(self.sightings) if self.admitted < ADMISSIONS_A_DAY else []
        counts = [self.sightings[name] for name in names]
        return zlib.compress(json.dumps([self.admitted, names, counts]).encode(), level=4)

    @classmethod
    def unpack(cls, packed: bytes | memoryview) -> "_Day":
        admitted, names, counts = json.loads(zlib.decompress(packed))
        return cls(admitted, dict(zip(names, counts, strict=True)))


class Cap:
    """One statistic's known types and candidates."""

    def __init__(
        self, scope: Scope, statistic: Statistic, *, stored_types: bool, stored_days: bool
    ) -> None:
        assert statistic.cap is not None
        self._places = statistic.cap
        self._key = {"scope": scope.value, "statistic_name": statistic.name}
        self._stored_days = stored_days
        self._free = pl.Series([OTHER, *statistic.always_known()])
        stored = KnownType.objects.filter(**self._key) if stored_types else KnownType.objects.none()
        self._known = read_frame(stored, ["record_type"]).to_series()
        self._taken = len(self._known)
        self._changed_days: Unsaved[date, bytes] = Unsaved()

    @property
    def is_full(self) -> bool:
        return len(self._known) >= self._places

    def knows(self, additions: pl.DataFrame) -> pl.Series:
        return additions["record_type"].is_in(pl.concat([self._known, self._free]).implode())

    def apply(self, additions: pl.DataFrame) -> pl.DataFrame:
        """The additions, with OTHER in place of each type that is not known at its turn."""
        is_known = self.knows(additions)
        strangers = additions.filter(~is_known)
        days = strangers["statistic_date"].unique()
        candidates = self._load(days)
        admitted: dict[str, None] = {}
        places_left = self._places - len(self._known)
        counted_as = []
        for day, record_type in zip(
            strangers["statistic_date"].to_physical().to_list(),
            strangers["record_type"].to_list(),
            strict=True,
        ):
            if record_type not in admitted:
                if len(admitted) < places_left or candidates[day].admits(record_type):
                    admitted[record_type] = None
                else:
                    record_type = OTHER
            counted_as.append(record_type)
        self._known = pl.concat([self._known, pl.Series(list(admitted), dtype=pl.String)])
        for day, number in zip(days, days.to_physical(), strict=True):
            if number in candidates:
                self._changed_days[day] = candidates[number].pack()
        renamed = strangers.with_columns(record_type=pl.Series(counted_as))
        return pl.concat([additions.filter(is_known), renamed])

    def take_changes(self) -> Write:
        new_types, days = self._known[self._taken :], self._changed_days.take()
        self._taken = len(self._known)
        return partial(self._write, new_types, days)

    def _write(self, new_types: pl.Series, days: dict[date, bytes]) -> None:
        if len(new_types):
            key = {name: pl.lit(value) for name, value in self._key.items()}
            sql.insert(KnownType, new_types.to_frame("record_type").with_columns(**key))
        if days:
            Candidates.objects.filter(**self._key, day__in=list(days)).delete()
            sql.insert_blobs([Candidates(**self._key, day=d, packed=days[d]) for d in sorted(days)])

    def _load(self, days: pl.Series) -> dict[int, _Day]:
        """The days' candidates, by the day's number: a date a row would cost more than the rule."""
        packed = {}
        if self._stored_days:
            stored = Candidates.objects.filter(**self._key, day__in=days.to_list())
            packed = dict(stored.values_list("day", "packed"))
        packed |= self._changed_days
        numbered = zip(days, days.to_physical(), strict=True)
        return defaultdict(
            _Day, {number: _Day.unpack(packed[day]) for day, number in numbered if day in packed}
        )
