"""Finding the client's address behind the trusted proxies."""

from datetime import timedelta
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone

from sources import conf, rates
from sources.models import Forwarder

MAX_HOPS = 20
# A stray header from a visitor's own proxy is normal. This many are a proxy in front of the site.
SIGHTINGS_TO_WARN = 5
FORGOTTEN_AFTER = timedelta(hours=1)


def parse_address(text: str) -> IPv4Address | IPv6Address | None:
    text = text.strip()
    if text.startswith("["):
        text = text[1:].partition("]")[0]
    elif text.count(":") == 1:
        text = text.partition(":")[0]
    try:
        address = ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


@lru_cache(maxsize=1024)
def _is_among(address: IPv4Address | IPv6Address, networks: tuple[str, ...]) -> bool:
    return any(address in ip_network(network, strict=False) for network in networks)


def client_ip(request: HttpRequest) -> str | None:
    """The last address on the request's way here that is not a trusted proxy."""
    trusted = conf.trusted_proxies()
    # A peer on a Unix socket has no address, and is a proxy on this machine.
    client = parse_address(request.META.get("REMOTE_ADDR") or "")
    if forwarded := request.META.get("HTTP_X_FORWARDED_FOR"):
        if client and not _is_among(client, trusted):
            _note_forwarder(str(client))
            return str(client)
        for hop in reversed(forwarded.split(",")[-MAX_HOPS:]):
            client = parse_address(hop)
            if not client or not _is_among(client, trusted):
                break
    return str(client) if client else None


def _note_forwarder(address: str) -> None:
    if rates.count(f"forwarder:{address}", seconds=600) > SIGHTINGS_TO_WARN:
        return
    now = timezone.now()
    Forwarder.objects.filter(last_seen_at__lt=now - FORGOTTEN_AFTER).delete()
    Forwarder.objects.bulk_create([Forwarder(address, last_seen_at=now)], ignore_conflicts=True)
    Forwarder.objects.filter(pk=address).update(sightings=F("sightings") + 1, last_seen_at=now)


def untrusted_forwarder() -> str | None:
    """A peer that keeps sending X-Forwarded-For, though DAYTALLY_TRUSTED_PROXIES leaves it out."""
    recent = Forwarder.objects.filter(
        sightings__gte=SIGHTINGS_TO_WARN, last_seen_at__gte=timezone.now() - FORGOTTEN_AFTER
    )
    for forwarder in recent.order_by("-sightings")[:10]:
        if not _is_among(ip_address(forwarder.address), conf.trusted_proxies()):
            return forwarder.address
    return None
