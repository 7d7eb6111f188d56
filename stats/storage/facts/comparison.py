"""Tells whether two sets of pieces hold the same day, a piece at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
import zstandard

from stats.facts import pieces
from stats.facts.cache import FactsGone
from stats.facts.layout import DICTIONARIES, Columns
from stats.facts.pieces import Piece
from stats.facts.visits import Facts
from stats.storage.facts.editor import Editor


@dataclass
class Digest:
    """Sums over a day's rows, so it depends neither on their order nor on their pieces."""

    actions: int = 0
    #: Of all but the countries that were looked up, for which newer data may say otherwise.
    certain: int = 0
    whole: int = 0


def current_facts(editor: Editor, day: Sequence[Piece]) -> Iterator[Facts]:
    for piece in day:
        rows = np.flatnonzero(pieces.current_runs(editor.cache, [piece], editor.fetch))
        yield pieces.read_runs(editor.cache, piece, rows, editor.fetch)


def digest_of(
    editor: Editor, day: Sequence[Piece], sizes: Mapping[str, int], keep_alive: Callable[[], None]
) -> Digest | None:
    """None if the pieces are damaged, or use a code beyond the `sizes` of the dictionaries."""
    digest = Digest()
    try:
        for runs, actions in current_facts(editor, day):
            if any(actions[name].max() >= sizes[name] for name in DICTIONARIES):
                return None
            is_stated = actions["is_country_looked_up"] == 0
            firsts = np.cumsum(runs["actions"]) - runs["actions"]
            digest.actions += len(is_stated)
            digest.whole += _hashed(runs) + _hashed(actions)
            digest.certain += _hashed(runs | {"country": runs["country"] * is_stated[firsts]})
            digest.certain += _hashed(actions | {"country": actions["country"] * is_stated})
            keep_alive()
    except (FactsGone, ValueError, IndexError, zstandard.ZstdError):
        return None
    return digest


def _hashed(table: Columns) -> int:
    return int(pl.DataFrame(table).cast(pl.Int64).hash_rows().cast(pl.Int128).sum())
