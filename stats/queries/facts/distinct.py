"""Counts each group's distinct visitors exactly, in bounded memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from stats.facts.layout import changes
from stats.streaming.spool import Spool

#: Sightings of more bytes than this are parked on disk, in partitions that share no visitor.
MOST_HELD = 60 * 2**20
_PARTITIONS = 64
#: A sighting takes as long to sort as this many flags take to clear and count.
_FLAGS_A_SIGHTING = 40
_MOST_FLAGS = 2**26
Sightings = list[tuple[np.ndarray, np.ndarray]]


class DistinctVisitors:
    def __init__(self) -> None:
        self._held: Sightings = []
        self._held_bytes = 0
        self._spool: Spool | None = None

    def add(self, groups: np.ndarray, visitors: np.ndarray) -> None:
        if len(groups):
            self._held.append((groups, visitors))
            self._held_bytes += groups.nbytes + visitors.nbytes
        if self._held_bytes > MOST_HELD:
            self._park()

    def sightings(self, size: int) -> np.ndarray:
        """For each group. It has no more visitors than that."""
        counts = np.zeros(size, np.int64)
        for groups, _ in (each for partition in self._partitions() for each in partition):
            if size == 1:
                counts += len(groups)
            else:
                np.add.at(counts, groups, 1)
        return counts

    def count(self, wanted: np.ndarray, sightings: np.ndarray) -> np.ndarray:
        """For the wanted groups, which are in order."""
        places = np.full(len(sightings), len(wanted), np.min_scalar_type(len(wanted)))
        places[wanted] = np.arange(len(wanted))
        are_all = sightings[wanted].sum() == sightings.sum()
        counts = np.zeros(len(wanted), np.int64)
        for partition in self._partitions() if len(wanted) else ():
            chosen = []
            for groups, visitors in partition:
                groups = groups if len(wanted) == len(places) else places.take(groups)
                if not are_all:
                    rows = np.flatnonzero(groups < len(wanted))
                    groups, visitors = groups.take(rows), visitors.take(rows)
                chosen.append((groups, visitors))
            counts += _count([each for each in chosen if len(each[0])], len(wanted))
        return counts

    def _park(self) -> None:
        self._spool = self._spool or Spool()
        while self._held:
            groups, visitors = self._held.pop()
            number, partition = np.divmod(visitors, _PARTITIONS)
            rows = pl.DataFrame(
                {"group": groups.astype(np.uint32), "visitor": number, "in": partition}
            )
            for (key,), part in rows.partition_by("in", as_dict=True, include_key=False).items():
                self._spool.add(part, key)
        self._held_bytes = 0

    def _partitions(self) -> Iterator[Sightings]:
        if self._spool is None:
            yield self._held
            return
        self._park()
        for key in range(_PARTITIONS):
            yield [
                (f["group"].to_numpy(), f["visitor"].to_numpy()) for f in self._spool.frames(key)
            ]


def _count(sightings: Sightings, size: int) -> np.ndarray:
    """Each pair of a group and a visitor is a number. Those are flagged, or if sparse, sorted."""
    total = sum(len(groups) for groups, _ in sightings)
    width = max((int(visitors.max()) + 1 for _, visitors in sightings), default=1)
    dtype: Any = np.uint32 if size * width < 2**32 else np.uint64
    pairs = (groups.astype(dtype) * dtype(width) + visitors for groups, visitors in sightings)
    if size * width <= min(_MOST_FLAGS, _FLAGS_A_SIGHTING * total):
        is_seen = np.zeros(size * width, bool)
        for some in pairs:
            is_seen[some.astype(np.intp)] = True
        return np.array(list(map(np.count_nonzero, is_seen.reshape(size, width))))
    ordered, at = np.empty(total, dtype), 0
    for some in pairs:
        ordered[at : (at := at + len(some))] = some
    if (ordered[1:] < ordered[:-1]).any():  # by day, they come in order
        ordered.sort()
    edges = np.searchsorted(ordered, np.arange(size + 1, dtype=dtype) * dtype(width))
    repeats = np.searchsorted(np.flatnonzero(~changes(ordered)), edges)
    counts: np.ndarray = np.diff(edges - repeats)
    return counts
