"""Telling the fields of the common format and its extensions apart by what they hold."""

import polars as pl

from sources.importing.formats.logs.layouts import Fields, LogLayout, is_known_proxy
from sources.parsing.hosts import is_under, named_host
from sources.parsing.log_fields import (
    HOST_NAME,
    SERVER_PORT,
    address_in,
    are_visitors_names,
    authority_in,
    distinct,
    is_private,
    without_port_and_www,
)

AGENT = r"(?i)^(?:mozilla/|[a-z][a-z0-9 ._-]*/v?[0-9]|[a-z ._-]*(?:bot|spider|crawler)\b)"
BROWSER = "^Mozilla/"
PROTOCOL = r"^(?:HTTP|TLS|SSL)\S*$"
URL = r"^[a-z][a-z-]*://"
NUMBERS = r"^[0-9.,: ]+$"
SEVERAL = 5


def _count(values: pl.Series, pattern: str) -> int:
    return int(values.str.contains(pattern).sum())


class UnnamedFields:
    """Fills in the layout, but for `forwarded`, which is yet to be believed.

    `head` is the number of fields before the time, and `sites` the hosts known to be the user's.
    """

    def __init__(self, fields: Fields, layout: LogLayout, head: int, sites: set[str]) -> None:
        self._fields, self._head, self._sites = fields, head, sites
        self._size = fields.views.height
        # The fields that have no meaning yet.
        self._free = {place: fields.value(place) for place in range(len(fields.slots))}
        self.doubts: list[str] = []
        request = next((p for p in self._free if _count(self._free[p], "^GET ")), len(self._free))
        self._later = [place for place in self._free if place > request]
        self._quoted = [place for place in self._later if fields.slots[place].is_quoted]

        layout.agent = agent = self._take(self._agent())
        if agent is not None and agent not in self._quoted:
            layout.is_agent_unquoted = True
            for place, slot in enumerate(fields.slots):
                if place > agent and slot.piece == fields.slots[agent].piece:
                    self._take(place)
        layout.referrer = self._take(self._referrer(agent))
        layout.peer = peer = self._take(self._peer())
        self._peers = fields.client(peer)
        self._doubt_peer()
        layout.host = host = self._host(peer, fields.value(layout.referrer))
        if host is None and self._is_host_in_request():
            layout.host = "host"
        self.forwarded = self._forwarded(host)

    def _take(self, place: int | None) -> int | None:
        if place is not None:
            self._free.pop(place, None)
        return place

    def _agent(self) -> int | None:
        free, quoted = self._free, self._quoted
        scores = {p: _count(free[p], AGENT) - _count(free[p], PROTOCOL) for p in self._later}
        best = max(scores, key=lambda p: (_count(free[p], BROWSER), scores[p]), default=None)
        best = best if best is not None and scores[best] > 0 else None
        if best is not None and (best in quoted or _count(free[best], BROWSER)):
            return best
        # The second of the combined format's pair, unless that plainly holds something else.
        usual = next((place for place in quoted if place - 1 in quoted), None)
        if usual and free[usual].count() > 2 * _count(free[usual], f"{NUMBERS}|{URL}|{HOST_NAME}"):
            return usual
        return best

    def _referrer(self, agent: int | None) -> int | None:
        """It stands beside the agent."""
        for place in self._quoted[:1] if agent is None else [agent - 1, agent + 1]:
            if place in self._free and place in self._later:
                values = self._free[place]
                urls = _count(values, URL)
                others = _count(values, NUMBERS) + _count_under(values, self._sites)
                others += address_in(values).count()
                if values.count() >= max(SEVERAL, 0.9 * self._size):  # as hosts are, and ids
                    others = values.count() - urls
                is_mostly_other = others > urls and 2 * others >= values.count()
                if (urls or place in self._quoted) and not is_mostly_other:
                    return place
        return None

    def _peer(self) -> int:
        """Of two addresses, the peer is always there and alone, and a proxy has few values."""
        head = [place for place in range(self._head) if place in self._free]
        ranks = {}
        for place in head:
            values = self._free[place]
            addresses = address_in(values)
            if 2 * (addresses.count() - _count(values, rf"\.[0-9]+{SERVER_PORT}")) > self._size:
                is_alone = not addresses.has_nulls() and not _count(values, ",")
                ranks[place] = is_alone, is_private(addresses).all(), -distinct(addresses), place
        if ranks:
            return max(ranks, key=ranks.__getitem__)
        # A host name for an address. The identity and the user come after it.
        return max((place for place in head[:-2] if self._free[place].count()), default=0)

    def _doubt_peer(self) -> None:
        if 10 * without_port_and_www(self._peers).is_in(list(self._sites)).sum() > self._size:
            self.doubts.append("The site's own name stands where the client should.")

    def _host(self, peer: int | None, referrers: pl.Series) -> int | None:
        """First in the line, or in place of the identity. Any other field has to prove itself."""
        usual = 0 if peer != 0 else 1 if self._head == 3 else None
        referring = authority_in(referrers).drop_nulls().unique()
        has_own_referrers = _count_under(referring, self._sites)
        known = {*map(named_host, referring), *self._sites}
        proofs = {}
        for place, values in self._free.items():
            # Where referrers show the site's hosts, one more name below it is some machine's.
            is_machine = has_own_referrers and place != usual and distinct(values) == 1
            proof = _count_under(values, set() if is_machine else self._sites, known)
            # A few names among addresses are forged forwarding headers.
            is_usual = place == usual and (proof or not address_in(values).count())
            has_names = _count(values, HOST_NAME) >= (1 if is_usual else self._size / 4)
            if has_names and not are_visitors_names(values, self._peers):
                proofs[place] = proof
        places = sorted(proofs, key=lambda place: (place != usual, -proofs[place]))
        doubts = []
        for place in places:
            is_name = self._free[place].str.contains(HOST_NAME)
            names = self._free[place].filter(is_name)
            # Visitors' own host names would be about as many as the visitors.
            many, visitors = distinct(names), distinct(self._peers.filter(is_name))
            are_few = many < max(3, 0.8 * visitors)
            # Among those, a few of the site's own machines prove nothing.
            are_paired = max(2 * SEVERAL, 0.8 * visitors) <= many <= visitors
            is_proven = proofs[place] > (len(names) / 2 if are_paired else 0)
            if is_proven or (place == usual and (are_few or _count(names, SERVER_PORT))):
                return place
            is_user = place == self._head - 1
            if many > 1 and not is_user:
                doubts.append(
                    f"Field {place + 1} holds names like {names[0]!r}, which may or may not be "
                    "the sites that were asked for."
                )
        self.doubts += doubts
        return None

    def _is_host_in_request(self) -> bool:
        """Varnish logs whole URLs. Elsewhere, only those who look for open proxies send them."""
        hosts = self._fields.value("host")
        is_proven = self._size >= 10 or _count_under(hosts, self._sites) > 0
        return is_proven and hosts.count() >= 0.9 * self._size

    def _forwarded(self, host: int | None) -> int | None:
        """The field with the most visitors' addresses. A server's own are few, or private."""
        ranks = {}
        for place, values in self._free.items():
            addresses = address_in(values)
            senders, addresses = self._peers.filter(addresses.is_not_null()), addresses.drop_nulls()
            is_public = not is_private(addresses).all()
            if addresses.is_empty() or (not is_public and _count(values, r"[.\]][0-9]*:[0-9]+$")):
                continue
            if distinct(addresses) > 2 or (
                place != host
                and (
                    distinct(addresses) >= distinct(senders)
                    or (is_public and is_known_proxy(senders).all())
                )
            ):
                ranks[place] = is_public, distinct(addresses)
        return max(ranks, key=ranks.__getitem__, default=None)


def _count_under(values: pl.Series, sites: set[str], also: set[str] | None = None) -> int:
    """How many values are one of the sites or below one, or are in `also`."""
    names = values.filter(values.str.contains(HOST_NAME))
    own = [
        name
        for name in names.unique()
        if (host := named_host(name)) in (also or ()) or is_under(host, sites)
    ]
    return int(names.is_in(own).sum())
