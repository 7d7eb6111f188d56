"""Where a page view came from."""

from collections.abc import Iterable
from typing import NamedTuple

from appenders.normalize.known_sources import GATEWAY, KnownSources
from appenders.normalize.url import referrer_host, site_of

DIRECT = "DIRECT"
_PAID_MEDIA = {"cpc", "ppc", "cpm", "display"}
_MAIL_MEDIA = {"email", "e-mail", "newsletter"}


class Traffic(NamedTuple):
    channel: str
    source: str | None
    referrer_host: str | None


class TrafficRules:
    def __init__(self, own_domains: Iterable[str], known: KnownSources) -> None:
        hosts = (referrer_host(d if "://" in d else f"https://{d.strip()}") for d in own_domains)
        self._own_sites = {site_of(host.lstrip("*.")) for host in hosts if host}
        self._known = known

    def classify(
        self,
        host: str | None,
        referrer: str | None,
        has_click_id: bool,
        utm_source: str | None,
        utm_medium: str | None,
    ) -> Traffic:
        """`host` and `referrer` are the hosts of the page and of its referrer."""
        referring = self._known.of_host(referrer) if referrer else None
        if referrer and (self._is_own(referrer, host) or (referring and referring.kind == GATEWAY)):
            return Traffic("INTERNAL", None, None)
        tagged = self._known.of_tag(utm_source) if utm_source else None
        medium = utm_medium or ""
        if has_click_id or medium in _PAID_MEDIA or medium.startswith("paid"):
            channel = "PAID"
        elif medium in _MAIL_MEDIA:
            channel = "EMAIL"
        elif known := tagged or referring:
            channel = known.kind
        else:
            channel = "REFERRAL" if referrer or utm_source else DIRECT
        source = (
            tagged.name if tagged else utm_source or (referring.name if referring else referrer)
        )
        return Traffic(channel, source or DIRECT, referrer)

    def _is_own(self, referrer: str, host: str | None) -> bool:
        site = site_of(referrer)
        return site in self._own_sites or (host is not None and site == site_of(host))
