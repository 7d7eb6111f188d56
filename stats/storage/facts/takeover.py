"""What a batch takes over from the pieces that one day already has."""

from typing import NamedTuple

import numpy as np

from stats.facts import pieces
from stats.facts.cache import Cache, Fetch
from stats.facts.layout import NO_VISITOR, Columns, Part
from stats.facts.pieces import Piece
from stats.facts.visits import LONGEST_PAUSE_SECONDS


class Takeover(NamedTuple):
    piece: Piece
    #: The runs that are taken.
    rows: np.ndarray
    #: For each run, whether it still counts in this piece, and how many actions those hold.
    stays: np.ndarray
    staying_actions: int


def takeovers(
    cache: Cache, fetch: Fetch, day: list[Piece], new: Columns, *, is_over: bool
) -> list[Takeover]:
    """The runs that the new actions may join, and all of those in the pieces to fold."""
    found = {}
    for piece in _near(day, new["second"]):
        (runs,) = cache.get([piece.token], Part.VISITORS, fetch)
        is_current = pieces.current_runs(cache, [piece], fetch)
        is_wanted = _are_among(runs["visitor"], new["visitor"]) & is_current
        if len(rows := np.flatnonzero(is_wanted)):
            stays = is_current ^ is_wanted
            found[piece] = Takeover(piece, rows, stays, int((runs["actions"] * stays).sum()))
    staying = {piece: piece.action_count - piece.replaced_count for piece in day}
    staying |= {piece: each.staying_actions for piece, each in found.items()}
    for piece in pieces.to_fold(staying, len(new["visitor"]), is_over=is_over):
        is_current = pieces.current_runs(cache, [piece], fetch)
        found[piece] = Takeover(piece, np.flatnonzero(is_current), np.zeros_like(is_current), 0)
    return list(found.values())


def count_newcomers(cache: Cache, fetch: Fetch, day: list[Piece], visitors: np.ndarray) -> int:
    """How many of the visitors have no visit in these pieces. A visit never ceases to be one."""
    is_new = np.zeros(int(visitors.max(initial=0)) + 2, bool)
    is_new[visitors] = True
    for runs in cache.get([piece.token for piece in day], Part.VISITORS, fetch):
        is_seen = is_new.take(runs["visitor"], mode="clip") & runs["is_visit"].view(bool)
        is_new[runs["visitor"][is_seen]] = False
    return int(np.count_nonzero(is_new))


def _near(day: list[Piece], seconds: np.ndarray) -> list[Piece]:
    if not len(seconds):
        return []
    first, last = seconds.min() - LONGEST_PAUSE_SECONDS, seconds.max() + LONGEST_PAUSE_SECONDS
    return [piece for piece in day if piece.last_second >= first and piece.first_second <= last]


def _are_among(visitors: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    is_among: np.ndarray = np.isin(visitors, wanted, kind="table") & (visitors != NO_VISITOR)
    return is_among
