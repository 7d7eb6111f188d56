"""The facts as they will be once the batches so far are saved."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cached_property, partial

import numpy as np
import polars as pl

from stats.facts import blobs, catalog, pieces
from stats.facts.cache import Cache
from stats.facts.dictionaries import Chunk, Dictionary
from stats.facts.layout import DICTIONARIES, NO_VISITOR, Columns, Part, changes, joined
from stats.facts.pieces import Piece
from stats.facts.visits import Facts, cut_into_visits, daily_figures
from stats.storage.store import Write
from stats.storage.unsaved import Unsaved
from stats.streaming.spool import Spool

CACHE_BYTES = 64 * 2**20
#: A tick's batch mostly needs the pieces that the tick before it needed.
_cache_of_batches = Cache(CACHE_BYTES)
Entry = Piece | Chunk


class Editor:
    """Behind the fence nothing else writes facts, so it lists each day only once."""

    def __init__(self, cache: Cache = _cache_of_batches) -> None:
        self.cache = cache
        self.days: dict[date, list[Piece]] = {}
        self._blobs: Unsaved[int, blobs.Blobs] = Unsaved()
        self._added: dict[int, Entry] = {}
        self._removed: list[int] = []

    @cached_property
    def dictionaries(self) -> dict[str, Dictionary]:
        chunks = catalog.chunks_by_dimension()
        return {
            name: Dictionary(name, chunks[name], self.cache, self.fetch) for name in DICTIONARIES
        }

    def encode(self, dimension: str, values: pl.Series) -> np.ndarray:
        dictionary = self.dictionaries[dimension]
        with self.cache.lock:
            codes, new = dictionary.encode(values)
            if len(new):
                self.replace(*dictionary.append(new))
        return codes

    def add(self, actions: Columns) -> pl.DataFrame:
        """Returns what that changes in each day's figures."""
        with self.cache.lock:
            earlier = list(self._take_out(actions))
            facts = cut_into_visits(joined([actions, *(each.actions for each in earlier)]))
            for piece, packed in pieces.packed_pieces(facts):
                day = self.days[piece.day]
                day.insert(0, piece._replace(position=day[0].position + 1 if day else 0))
                self.replace([], {day[0]: packed})
        figures = daily_figures(facts.runs)
        if earlier:
            before = daily_figures(joined([each.runs for each in earlier]))
            figures = pl.concat([figures, before.with_columns(-pl.exclude("day"))])
        return figures.group_by("day").sum()

    def replace(
        self, old: Iterable[Entry], new: Mapping[Piece, blobs.Blobs] | Mapping[Chunk, blobs.Blobs]
    ) -> None:
        tokens = [entry.token for entry in old]
        self.cache.drop(tokens)
        self._removed += [token for token in tokens if not self._added.pop(token, None)]
        for entry, packed in new.items():
            self._added[entry.token] = entry
            self._keep(entry.token, packed)

    def fetch(self, tokens: Sequence[int], part: Part) -> dict[int, bytes]:
        unsaved = {token: self._blobs[token][part] for token in tokens if token in self._blobs}
        return unsaved | blobs.fetch([token for token in tokens if token not in unsaved], part)

    def take_changes(self) -> list[Write]:
        added, removed, self._added, self._removed = self._added, self._removed, {}, []

        def save(packed: dict[int, blobs.Blobs]) -> None:
            blobs.delete(removed)
            blobs.save({token: packed[token] for token in added})
            catalog.add(added.values())
            blobs.announce_change()

        return self._blobs.take(save)

    def _keep(self, token: int, packed: blobs.Blobs) -> None:
        self._blobs[token] = packed

    def _stored(self, days: list[date]) -> dict[date, list[Piece]]:
        return catalog.pieces_by_day(days) if days else {}

    def _take_out(self, actions: Columns) -> Iterable[Facts]:
        """What the day already holds of these actions' visitors, and of the pieces to fold."""
        order = np.argsort(actions["day"], kind="stable")
        firsts = np.flatnonzero(changes(ordinals := actions["day"][order]))
        visitors = dict(
            zip(
                ordinals[firsts].tolist(),
                np.split(actions["visitor"][order], firsts[1:]),
                strict=True,
            )
        )
        near = [date.fromordinal(day) for day in {*visitors, *(day - 1 for day in visitors)}]
        unlisted = [day for day in near if day not in self.days]
        self.days |= {day: [] for day in unlisted} | self._stored(unlisted)
        # When a day begins, the one before it is tidied up for its readers.
        over = {day - 1 for day in visitors if not self.days[date.fromordinal(day)]}
        for ordinal in visitors.keys() | over:
            day, new = self.days[date.fromordinal(ordinal)], visitors.get(ordinal, order[:0])
            if len(day) + bool(len(new)) > 1:
                yield from self._take_out_of(day, new, is_over=ordinal in over)

    def _take_out_of(
        self, day: list[Piece], visitors: np.ndarray, *, is_over: bool
    ) -> Iterable[Facts]:
        current = pieces.current_runs(self.cache, day, self.fetch)
        entries = self.cache.get([piece.token for piece in day], Part.VISITORS, self.fetch)
        is_wanted = np.zeros(max(int(entry["visitor"][-1]) for entry in entries) + 1, bool)
        is_wanted[visitors[visitors < len(is_wanted)]] = True
        is_wanted[NO_VISITOR] = False
        wanted, staying = {}, {}
        for piece, entry, is_current in zip(day, entries, current, strict=True):
            wanted[piece] = is_current & is_wanted.take(entry["visitor"])
            staying[piece] = int((entry["actions"] * (is_current ^ wanted[piece])).sum())
        folded = pieces.to_fold(staying, len(visitors), is_over=is_over)
        for piece, is_current in zip(day, current, strict=True):
            if len(rows := np.flatnonzero(is_current if piece in folded else wanted[piece])):
                yield pieces.read_runs(self.cache, piece, rows, self.fetch)
        day[:] = [piece for piece in day if piece not in folded]
        self.replace(folded, {})


class RecountEditor(Editor):
    """Begins with no pieces, and parks on disk those that it makes."""

    def __init__(self) -> None:
        super().__init__(Cache(CACHE_BYTES))
        self._spool, self._parts = Spool(), dict[int, list[Part]]()

    def fetch(self, tokens: Sequence[int], part: Part) -> dict[int, bytes]:
        own = {t: next(self._spool.frames((t, part))).item() for t in tokens if t in self._parts}
        return own | blobs.fetch([token for token in tokens if token not in own], part)

    def take_days(self, days: Iterable[date]) -> list[Write]:
        """What puts its own pieces of these days in place of the stored ones."""
        return [partial(self._save, set(days))]

    def _keep(self, token: int, packed: blobs.Blobs) -> None:
        self._parts[token] = list(packed)
        for part, content in packed.items():
            self._spool.add(pl.DataFrame({"packed": [content]}), (token, part))

    def _stored(self, days: list[date]) -> dict[date, list[Piece]]:
        return {}

    def _save(self, days: set[date]) -> None:
        stored = [piece.token for day in catalog.pieces_by_day(days).values() for piece in day]
        blobs.delete([*self._removed, *stored])
        added = [e for e in self._added.values() if isinstance(e, Chunk) or e.day in days]
        for token in (entry.token for entry in added):
            blobs.save(
                {token: {part: self.fetch([token], part)[token] for part in self._parts[token]}}
            )
        catalog.add(added)
        blobs.announce_change()
