"""A day's facts are a few pieces, each with all that some visitors did on that day.

A batch writes a new piece with the whole day of each visitor that it touches, and that replaces
what older pieces hold of them. It folds in the pieces that are not much larger. So a small batch
never rewrites a large day, and a day stays a handful of pieces beside its full ones.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from stats.facts import blobs
from stats.facts.cache import Cache, Fetch
from stats.facts.layout import (
    ACTION_PARTS,
    INHERITED,
    NO_VISITOR,
    PARTS,
    RUN_PARTS,
    Part,
    actions_of,
    changes,
    narrowed,
    own_values,
)
from stats.facts.packing import pack
from stats.facts.visits import Facts

PIECE_ACTIONS = 50_000
ALWAYS_FOLDED_ACTIONS = 2_000
_LEAST_CURRENT_SHARE = 0.75
_MOST_FOLDED_PIECES = 4


class Piece(NamedTuple):
    token: int
    day: date
    #: Of two pieces of a day that hold one visitor, the one with the higher position counts.
    position: int
    run_count: int
    action_count: int


def packed_pieces(facts: Facts) -> Iterator[tuple[Piece, blobs.Blobs]]:
    """The pieces still lack their position."""
    runs, actions = facts.runs, dict(facts.actions)
    for name in INHERITED:
        is_own = actions[name] != np.repeat(runs[name], runs["actions"])
        actions[name] = (narrowed(actions[name], room=1) + 1) * is_own
    before = np.append(0, np.cumsum(runs["actions"]))
    for first, after in _spans(runs["day"], runs["visitor"], before):
        run_rows, action_rows = slice(first, after), slice(before[first], before[after])
        parts = {
            part: pack(PARTS[part], {name: table[name][rows] for name in PARTS[part]})
            for table, rows, some in [
                (runs, run_rows, RUN_PARTS),
                (actions, action_rows, ACTION_PARTS),
            ]
            for part in some
        }
        day, count = date.fromordinal(runs["day"][first]), int(before[after] - before[first])
        yield Piece(blobs.new_token(), day, 0, after - first, count), parts


def _spans(day: np.ndarray, visitor: np.ndarray, before: np.ndarray) -> Iterator[tuple[int, int]]:
    """The runs of each piece. A visitor's day is never split."""
    may_begin = changes(day) | changes(visitor) | (visitor == NO_VISITOR)
    edges = np.flatnonzero(np.append(may_begin, True))
    actions_before, first = before[edges], 0
    while first < len(day):
        full = np.searchsorted(actions_before, before[first] + PIECE_ACTIONS)
        day_end = np.searchsorted(day, day[first], "right")
        after = int(min(edges[min(full, len(edges) - 1)], day_end))
        yield first, after
        first = after


def current_runs(
    cache: Cache, day: Sequence[Piece], fetch: Fetch = blobs.fetch
) -> list[np.ndarray]:
    """For each of a day's pieces, newest first: which of its runs no newer one has replaced."""
    entries = cache.get([piece.token for piece in day], Part.VISITORS, fetch)
    if any(entry.newest_token != day[0].token for entry in entries):
        is_replaced = np.zeros(max(int(entry["visitor"][-1]) for entry in entries) + 1, bool)
        for entry in entries:
            entry.keep("is_current", ~is_replaced.take(entry["visitor"]))
            entry.newest_token = day[0].token
            is_replaced[entry["visitor"]] = True
            is_replaced[NO_VISITOR] = False
    return [entry["is_current"] for entry in entries]


def to_fold(staying: Mapping[Piece, int], new_actions: int, *, is_over: bool) -> set[Piece]:
    """The pieces to write again with the new actions, given how many actions would stay in each."""
    folded = set()
    for piece, count in sorted(staying.items(), key=itemgetter(1)):
        is_small = is_over or count <= max(2 * new_actions, ALWAYS_FOLDED_ACTIONS)
        is_wasteful = count < _LEAST_CURRENT_SHARE * piece.action_count
        is_due = is_wasteful or (is_small and piece.action_count < PIECE_ACTIONS)
        if not count or (is_due and new_actions < _MOST_FOLDED_PIECES * PIECE_ACTIONS):
            folded.add(piece)
            new_actions += count
    return folded


def read_runs(cache: Cache, piece: Piece, rows: np.ndarray, fetch: Fetch = blobs.fetch) -> Facts:
    """These runs of the piece, and their actions."""
    entries = {part: cache.get([piece.token], part, fetch)[0] for part in PARTS}
    places = actions_of(entries[Part.VISITORS]["actions"], rows)
    runs, actions = (
        {name: entries[part][name].take(chosen) for part in parts for name in PARTS[part]}
        for parts, chosen in [(RUN_PARTS, rows), (ACTION_PARTS, places)]
    )
    runs["day"] = np.full(len(rows), piece.day.toordinal(), np.uint32)
    run_of = np.repeat(np.arange(len(rows)), runs["actions"])
    for name in INHERITED:
        actions[name] = own_values(actions[name], runs[name].take(run_of))
    return Facts(runs, actions | {name: runs[name].take(run_of) for name in ("day", "visitor")})
