"""Finding the client's address and country behind the trusted proxies."""

from typing import NamedTuple

from django.http import HttpRequest

from sources import conf
from sources.http import setup_problems
from sources.models import SetupProblem
from sources.parsing.countries import country_code
from sources.parsing.ip import Address, parse_address
from sources.parsing.networks import LOCAL, ranges, trusted_networks

MAX_HOPS = 20


class Route(NamedTuple):
    #: The last address on the request's way here that is not a trusted proxy.
    client: Address | None
    #: Whether a trusted proxy named it.
    is_forwarded: bool = False
    #: The public address that the client says it forwards for. Anyone can say so.
    claimed: Address | None = None
    #: The trusted proxy that named the client.
    edge: Address | None = None


def route_of(request: HttpRequest) -> Route:
    # A peer on a Unix socket has no address, and is a proxy on this machine.
    client = parse_address(request.META.get("REMOTE_ADDR") or "")
    if not (forwarded := request.META.get("HTTP_X_FORWARDED_FOR")):
        return Route(client)
    trusted, hops = trusted_networks(), forwarded.split(",")[-MAX_HOPS:]
    if client and client not in trusted:
        return Route(client, False, _claimed(hops, client))
    while hops:
        edge, client = client, parse_address(hops.pop())
        if not client or client not in trusted:
            break
    return Route(client, True, _claimed(hops, client), edge)


def country_from_cdn(request: HttpRequest, route: Route) -> str | None:
    """A proxy passes on the headers that it does not know, so only the CDN's own is believed."""
    header = conf.country_header()
    if not header and route.edge and route.edge in ranges("cloudflare"):
        header = "CF-IPCountry"
    return country_code(request.headers.get(header)) if header and route.is_forwarded else None


def client_ip(request: HttpRequest) -> str | None:
    client = route_of(request).client
    return str(client) if client else None


def is_trusted(address: str) -> bool:
    parsed = parse_address(address)
    return parsed is not None and parsed in trusted_networks()


def untrusted_forwarder() -> str | None:
    """A peer that keeps sending X-Forwarded-For, though DAYTALLY_TRUSTED_PROXIES leaves it out."""
    peers = setup_problems.recent()[SetupProblem.Kind.FORWARDER]
    return next((peer for peer in peers if not is_trusted(peer)), None)


def _claimed(hops: list[str], client: Address | None) -> Address | None:
    for hop in map(parse_address, hops):
        if hop and hop != client and hop not in ranges(*LOCAL):
            return hop
    return None
