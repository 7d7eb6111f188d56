"""Removes a person's search words and properties from facts, and their address from its number."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from stats import sql
from stats.facts import blobs, catalog
from stats.facts.cache import Cache, Unpacked
from stats.facts.dictionaries import Dictionary, packed_values
from stats.facts.layout import ACTION_PARTS, PARTS, PERSONAL, PIECE_PARTS, Part, own_values
from stats.facts.packing import pack
from stats.facts.pieces import Piece
from stats.models import Visitor
from stats.storage.facts.editor import CACHE_BYTES, Editor
from stats.storage.numbering import Numbering


def replace_addresses(numbering: Numbering, stand_ins: Mapping[str, str]) -> list[int]:
    """Returns the numbers of their visitors, also of those whose rows were pruned."""
    new = dict(
        zip(numbering.digests(stand_ins), numbering.digests(stand_ins.values()), strict=True)
    )
    visitors = list(sql.rows_with(Visitor.objects.all(), "address", new))
    for visitor in visitors:
        address = new[visitor.address]
        digest = visitor.digest ^ visitor.address ^ address
        Visitor.objects.filter(pk=visitor.pk).update(digest=digest, address=address)
    return [visitor.number for visitor in visitors]


def erase(visitors: list[int], ids: pl.Series) -> dict[int, str | None]:
    """In all that the visitors did, and in these rows. Returns the rows' looked-up countries."""
    editor = Editor(Cache(CACHE_BYTES))
    dictionaries = editor.dictionaries
    is_used = {name: np.zeros(len(dictionaries[name]), bool) for name in PERSONAL}
    countries: dict[int, int] = {}
    for piece in (piece for day in catalog.pieces_by_day().values() for piece in day):
        parts = {part: editor.cache.get([piece.token], part)[0] for part in PIECE_PARTS}
        is_row = np.isin(parts[Part.DETAILS]["id"], ids.to_numpy())
        of_visitors = np.isin(parts[Part.VISITORS]["visitor"], visitors)
        is_erased = is_row | np.repeat(of_visitors, parts[Part.VISITORS]["actions"])
        for name in PERSONAL:
            parts[Part.ACTIONS][name][is_erased] = 0
            is_used[name][parts[Part.ACTIONS][name]] = True
        if is_erased.any():
            countries |= _settle_countries(parts, is_row)
            editor.replace([piece], _packed_again(piece, parts))
            _save(editor)
    for name in PERSONAL:
        _forget_unused(editor, dictionaries[name], is_used[name])
    names = pl.concat(dictionaries["country"].in_parts()).to_list()
    return {row_id: names[code] for row_id, code in countries.items()}


def _settle_countries(parts: dict[Part, Unpacked], is_row: np.ndarray) -> dict[int, int]:
    """History is about to state them, as it loses the address."""
    details, sizes = parts[Part.DETAILS], parts[Part.VISITORS]["actions"]
    country = own_values(details["country"], np.repeat(parts[Part.RUNS]["country"], sizes))
    is_looked_up = is_row & (details["is_country_looked_up"] == 1)
    details["is_country_looked_up"][is_looked_up & (country != 0)] = 0
    return dict(
        zip(details["id"][is_looked_up].tolist(), country[is_looked_up].tolist(), strict=True)
    )


def _packed_again(piece: Piece, parts: dict[Part, Unpacked]) -> dict[Piece, blobs.Blobs]:
    packed = {
        part: pack(PARTS[part], entry) if part in ACTION_PARTS else entry.packed
        for part, entry in parts.items()
    }
    return {piece._replace(token=blobs.new_token()): packed}


def _forget_unused(editor: Editor, dictionary: Dictionary, is_used: np.ndarray) -> None:
    for chunk in dictionary.chunks:
        (texts,) = dictionary.texts([chunk])
        is_kept = pl.Series(is_used[chunk.first_code :][: chunk.value_count])
        if (kept := texts.set(~is_kept, None)).null_count() > texts.null_count():
            editor.replace([chunk], {chunk._replace(token=blobs.new_token()): packed_values(kept)})
            _save(editor)


def _save(editor: Editor) -> None:
    for write in editor.take_changes():
        write()
