"""Where the client, the host, the agent and the referrer stand, decided once for like lines.

Lines are alike when they have one format. The common format names no fields, and servers add
their own to it, so there they must also have as many fields and quotes.
"""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import polars as pl

from sources.importing.formats.logs.fields import filled
from sources.importing.formats.logs.formats import Format
from sources.parsing.log_fields import address_in, host_in, is_private, is_proxy

WORD = r'[^\s",]+(?:, ?[^\s",]+)*'
MAX_FIELDS = 60

#: A column of a format that names its fields, or a field's number in the line, counted from 0.
Place = str | int


class Slot(NamedTuple):
    """Where a field is in a line that is cut at its quotes."""

    piece: int
    word: int = 0

    @property
    def is_quoted(self) -> bool:
        return self.piece % 2 == 1


def layout_key(log_format: Format) -> pl.Expr:
    """The format's name, the fields before the time, and the shape of the line's end."""
    if not log_format.has_unnamed_fields:
        return pl.lit(f"{log_format.name}//")
    # With fewer quotes the agent may have none, and its words would count as fields.
    goes_on = (pl.col("quotes") >= 6) & ~pl.col("body").str.ends_with('"')
    end = pl.when(goes_on).then("body").str.split('"').list.last().str.count_matches(WORD)
    head = pl.col("head").str.count_matches(f'"[^"]*"|{WORD}')
    counts = (count.clip(0, MAX_FIELDS) for count in (head, pl.col("quotes"), end.fill_null(0)))
    return pl.format("{}/{}/{},{}", pl.lit(log_format.name), *counts)


class Fields:
    """The fields of page views of one layout."""

    def __init__(self, views: pl.DataFrame, slots: list[Slot] | None = None) -> None:
        self.views = views
        self._pieces = views["unnamed"].str.split('"')
        self.slots = self._find_slots() if slots is None else slots

    def _find_slots(self) -> list[Slot]:
        slots = []
        for piece in range(min(max(self._pieces.list.len().fill_null(0)), MAX_FIELDS)):
            text = self._piece(piece).str.replace(r"\S+=$", "")  # the label of the next piece
            words = 1 if piece % 2 else max(text.str.count_matches(WORD).fill_null(0))
            slots += [Slot(piece, word) for word in range(min(words, MAX_FIELDS))]
        return slots[:MAX_FIELDS]

    def _piece(self, piece: int) -> pl.Series:
        return self._pieces.list.get(piece, null_on_oob=True)

    def text(self, place: Place | None) -> pl.Series:
        if isinstance(place, str):
            return self.views[place]
        if place is None:
            return pl.repeat(None, self.views.height, dtype=pl.String, eager=True)
        slot = self.slots[place]
        piece = self._piece(slot.piece)
        if slot.is_quoted:
            return piece
        if slot.word:
            piece = piece.str.extract(rf"^\s*(?:{WORD}\s+){{{slot.word}}}(.*)")
        return piece.str.extract(WORD, 0)

    def value(self, place: Place | None) -> pl.Series:
        """Without a label or brackets, and null for a dash."""
        text = self.text(place)
        if isinstance(place, int) and text.str.contains(r"[=(\[]").any():
            text = text.str.replace(r"^[A-Za-z_-]+=|^[(\[]([^\])]*)[\])]$", "$1")
        return pl.select(filled(pl.lit(text))).to_series()

    def client(self, place: Place | None) -> pl.Series:
        """An address, or else the name that stands for one."""
        written = self.value(place)
        return address_in(written).fill_null(written)

    def rest(self, place: int) -> pl.Series:
        """The words from this field to the next quote, without the numbers at their end."""
        piece, word = self.slots[place]
        words = self._piece(piece).str.extract_all(WORD).list.slice(word)
        return words.list.join(" ").str.replace(r"(?: (?:[0-9.]+|-))+$", "").replace("", None)


@dataclass
class LogLayout:
    name: str
    slots: list[Slot]
    peer: Place | None = None
    forwarded: Place | None = None
    #: Every peer that forwards an address is a proxy, and not only those known to be.
    is_behind_proxy: bool = False
    host: Place | None = None
    agent: Place | None = None
    is_agent_unquoted: bool = False
    #: Where agents were recorded for only a part of the log, its first and last line.
    agent_lines: tuple[float, float] = (0, inf)
    referrer: Place | None = None

    def read(self, views: pl.DataFrame) -> pl.DataFrame:
        """The views, with their ip_address, host, user_agent and referrer."""
        fields = Fields(views, self.slots)
        if isinstance(self.agent, int) and self.is_agent_unquoted:
            agents = fields.rest(self.agent)
        else:
            agents = fields.text(self.agent).replace("", "-")
        is_recorded = views["line"].is_between(*self.agent_lines) | (agents != "-")
        return views.select(
            *("line", "hash", "time", "target"),
            ip_address=self._clients(fields),
            host=host_in(fields.value(self.host)),
            has_host_field=pl.lit(self.host is not None),
            user_agent=pl.when(is_recorded).then(agents),
            referrer=filled(pl.lit(fields.text(self.referrer))),
        )

    def __str__(self) -> str:
        client = _told(self.peer)
        if self.forwarded is not None:
            when = "" if self.is_behind_proxy else " behind a known proxy"
            client = f"{_told(self.forwarded)}{when}, else {client}"
        agent = _told(self.agent) + (" onwards" if self.is_agent_unquoted else "")
        return f"Client: {client}. Host: {_told(self.host)}. Agent: {agent}."

    def _clients(self, fields: Fields) -> pl.Series:
        peers = fields.client(self.peer)
        if self.forwarded is None:
            return peers
        forwarded = address_in(fields.value(self.forwarded))
        is_believed = is_known_proxy(peers.set(forwarded.is_null(), None))
        if self.is_behind_proxy:
            is_believed |= ~is_private(forwarded)
        return forwarded.zip_with(is_believed & forwarded.is_not_null(), peers)


def _told(place: Place | None) -> str:
    if isinstance(place, int):
        return f"field {place + 1}"
    named = {"peer": "address", "forwarded": "forwarded address"}
    return f"its {named.get(place, place)} field" if place else "none"


def is_known_proxy(peers: pl.Series) -> pl.Series:
    """A peer on a socket, or with a name of one word, is on the server's own network."""
    return is_proxy(peers) | ~peers.str.contains(r"[.:].").fill_null(False)
