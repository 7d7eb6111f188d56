"""Working out a layout from what its fields hold, in a sample drawn from the whole file."""

from math import inf

import polars as pl

from sources.importing.formats.logs.layouts import Fields, LogLayout, Place, is_known_proxy
from sources.importing.formats.logs.unnamed import SEVERAL, UnnamedFields
from sources.importing.formats.logs.warnings import commonest, warnings_about
from sources.importing.problems import CannotImport
from sources.parsing.hosts import named_host
from sources.parsing.log_fields import address_in, are_visitors_names, distinct, is_proxy

FORMAT_CURE = "Give the server's log_format or LogFormat line with --log-format"
GLANCE = 1000  # views that are enough for a warning


def needs_format(cause: str) -> CannotImport:
    return CannotImport(cause, "log_format", f"{FORMAT_CURE}.")


class Survey:
    """Where the sample leaves `doubts`, the layout holds the cautious answer."""

    def __init__(self, key: str, sample: pl.DataFrame, sites: set[str]) -> None:
        name, head, _ = key.split("/")
        self._fields = Fields(sample)
        self.layout = LogLayout(name, self._fields.slots)
        self.doubts: list[CannotImport] = []
        self.warnings: list[str] = []
        if head:
            unnamed = UnnamedFields(self._fields, self.layout, int(head), sites)
            self.doubts += map(needs_format, unnamed.doubts)
            forwarded: Place | None = unnamed.forwarded
        else:
            self._take_named()
            forwarded = "forwarded"
        self._weigh_forwarded(forwarded)
        self._find_agent_lines()
        glance = sample.head(GLANCE)
        views = self.layout.read(glance)
        self.hosts = set(map(named_host, views["host"].drop_nulls().unique()))
        self.warnings += warnings_about(views.hstack(glance[["has_method"]]), self.layout)
        if self.layout.agent is None and 2 * glance["shows_browser"].sum() > glance.height:
            cause = "The lines hold agents, in a field that is not known."
            self.doubts.append(needs_format(cause))

    def _take_named(self) -> None:
        layout, value = self.layout, self._fields.value
        for field in ("peer", "host", "agent", "referrer"):
            setattr(layout, field, field if value(field).count() else None)
        # `host` is Apache's word for the client.
        hosts = value("host")
        are_addresses = 2 * address_in(hosts).count() > len(hosts)
        if (are_addresses and layout.peer is None) or are_visitors_names(hosts, value("peer")):
            layout.peer, layout.host = layout.peer or "host", None

    def _weigh_forwarded(self, place: Place | None) -> None:
        """Anyone can send the header, so a public peer is a proxy only if most visitors use it."""
        layout = self.layout
        peers, forwarded = self._fields.client(layout.peer), address_in(self._fields.value(place))
        if not forwarded.count():
            return
        is_public = ~is_known_proxy(peers)
        if forwarded.filter(~is_public).count():
            layout.forwarded = place
        is_relayed = (forwarded != peers).fill_null(False) & ~is_proxy(forwarded) & is_public
        if not is_relayed.any():
            return
        share = int(is_relayed.sum()) / int(is_public.sum())
        visitors, senders = distinct(forwarded.filter(is_relayed)), peers.filter(is_relayed)
        direct = distinct(peers.filter(is_public & ~is_relayed))
        is_unnamed = isinstance(place, int)
        may_be_servers = is_unnamed and self._may_be_servers(peers, forwarded, is_relayed)
        if not may_be_servers and (share >= 0.9 or (share > 0.5 and visitors > direct)):
            layout.forwarded, layout.is_behind_proxy = place, True
            return
        cause = (
            f"{share:.0%} of the page views from public peers carry a forwarded address, as from "
            f"{commonest(senders)}. If these peers are your proxies, add them to "
            "DAYTALLY_TRUSTED_PROXIES."
        )
        is_unclear = share > 0.5 or visitors > max(direct, distinct(senders))
        if is_unclear and is_unnamed:
            cure = f"Or else: {FORMAT_CURE}, with $remote_addr or %h for the visitor's address."
            self.doubts.append(CannotImport(cause, "log_format", cure))
        elif is_unclear or share >= 0.05:
            self.warnings.append(f"{cause} Here they count as the visitors.")

    def _may_be_servers(self, peers: pl.Series, others: pl.Series, among: pl.Series) -> bool:
        """An unnamed field may as well hold backends, or a proxy that the server saw through.

        A visitor's address mostly comes with one agent, and a server's with several.
        """
        agents = self._fields.text(self.layout.agent)
        views = pl.DataFrame({"peer": peers, "other": others, "agent": agents}).filter(among)
        if distinct(views["agent"]) <= 1:
            return distinct(views["peer"]) > 3 * distinct(views["other"])
        is_shared = {a: pl.col("agent").n_unique().over(a) > 1 for a in ("peer", "other")}
        of_peers, of_others = views.select(**is_shared).mean().row(0)
        return bool(of_others > max(0.9, of_peers))

    def _find_agent_lines(self) -> None:
        """Several clients in a row with no agent, where that is rare, mean it was not recorded."""
        layout, lines = self.layout, self._fields.views["line"]
        with_agent = lines.filter(self._fields.value(layout.agent).is_not_null()).to_list()
        if len(with_agent) < SEVERAL:
            return
        first, last = min(with_agent), max(with_agent)
        if len(with_agent) < 0.8 * int(lines.is_between(first, last).sum()):
            return
        clients = layout.read(self._fields.views)["ip_address"]
        before, after = (
            distinct(clients.filter(end)) >= SEVERAL for end in (lines < first, lines > last)
        )
        if before or after:
            layout.agent_lines = (first if before else 0, last if after else inf)
            self.warnings.append(
                f"Agents are recorded only from about line {first:,} to {last:,}. Elsewhere bots "
                "cannot be told, and count as people."
            )
