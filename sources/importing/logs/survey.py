"""Working out a layout from what its fields hold, in a sample drawn from the whole file."""

from math import inf

import polars as pl

from sources.importing.logs.addresses import address_in, is_private, is_proxy
from sources.importing.logs.layouts import Fields, Layout, Place, is_known_proxy
from sources.importing.logs.unnamed import UnnamedFields, distinct
from sources.importing.problems import CannotImport

FORMAT_CURE = "Give the server's log_format or LogFormat line with --log-format"
SEVERAL = 5
GLANCE = 1000  # views that are enough for a warning


class Survey:
    """Where the sample leaves `doubts`, the layout holds the cautious answer."""

    def __init__(self, key: str, sample: pl.DataFrame, sites: set[str]) -> None:
        name, head, _ = key.split("/")
        self._fields = Fields(sample)
        self.layout = Layout(name, self._fields.slots)
        self.doubts: list[CannotImport] = []
        self.warnings: list[str] = []
        if head:
            unnamed = UnnamedFields(self._fields, self.layout, int(head), sites)
            self.doubts += [
                CannotImport(cause, "log_format", f"{FORMAT_CURE}.") for cause in unnamed.doubts
            ]
            forwarded: Place | None = unnamed.forwarded
        else:
            self._take_named()
            forwarded = "forwarded"
        self._weigh_forwarded(forwarded)
        self._find_agent_lines()
        self._warn(sample.head(GLANCE))

    def _take_named(self) -> None:
        layout, value = self.layout, self._fields.value
        for field in ("peer", "host", "agent", "referrer"):
            setattr(layout, field, field if value(field).count() else None)
        if layout.peer is None and not address_in(value("host")).has_nulls():
            layout.peer, layout.host = "host", None  # Apache's word for the client

    def _weigh_forwarded(self, place: Place | None) -> None:
        """Anyone can send the header, so a public peer is a proxy only if most visitors use it."""
        layout = self.layout
        peers, forwarded = self._fields.client(layout.peer), address_in(self._fields.value(place))
        if not forwarded.count():
            return
        is_public = ~is_known_proxy(peers)
        if forwarded.filter(~is_public).count():
            layout.forwarded = place
        is_relayed = (forwarded != peers).fill_null(False) & ~is_private(forwarded) & is_public
        if not is_relayed.any():
            return
        share = int(is_relayed.sum()) / int(is_public.sum())
        visitors, senders = distinct(forwarded.filter(is_relayed)), peers.filter(is_relayed)
        direct = distinct(peers.filter(is_public & ~is_relayed))
        if share >= 0.9 or (share > 0.5 and visitors > direct):
            layout.forwarded, layout.is_behind_proxy = place, True
            return
        cause = (
            f"{share:.0%} of the page views from public peers carry a forwarded address, as from "
            f"{_commonest(senders)}. If these peers are your proxies, add them to "
            "DAYTALLY_TRUSTED_PROXIES."
        )
        is_unclear = share > 0.5 or visitors > max(direct, distinct(senders))
        if is_unclear and isinstance(place, int):
            cure = f"Or else: {FORMAT_CURE}, with $remote_addr or %h for the visitor's address."
            self.doubts.append(CannotImport(cause, "log_format", cure))
        elif is_unclear or share >= 0.05:
            self.warnings.append(f"{cause} Here they count as the visitors.")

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

    def _warn(self, sample: pl.DataFrame) -> None:
        layout, warn = self.layout, self.warnings.append
        views = layout.read(sample)
        clients = views["ip_address"].drop_nulls()
        if clients.is_empty():
            warn("No client is recorded, so visitors cannot be counted.")
        elif is_proxy(clients).sum() >= 0.9 * len(clients):
            warn(
                f"The clients are private or proxy addresses, like {_commonest(clients)}. If the "
                "log leaves out the address that a proxy forwards, visitors cannot be told apart."
            )
        if layout.agent is None:
            warn("No agent is recorded, so bots cannot be told, and count as people.")
            if 2 * sample["shows_browser"].sum() > sample.height:
                cause = "The lines hold agents, in a field that is not known."
                self.doubts.append(CannotImport(cause, "log_format", f"{FORMAT_CURE}."))
        elif 2 * (views["user_agent"] == "-").sum() > views.height:
            warn("Most page views came with no agent, and count as bots.")
        if not sample["has_method"].any():
            warn("No method is recorded, so forms that were sent count as page views too.")
        if not views["referrer"].count():
            warn("No referrer was found, so views without tags count as direct.")


def _commonest(values: pl.Series) -> str:
    return str(values.mode().min())[:60]
