"""Finding the client's address behind the trusted proxies."""

from typing import NamedTuple

from django.http import HttpRequest

from sources.http import setup_problems
from sources.models import SetupProblem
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


def route_of(request: HttpRequest) -> Route:
    # A peer on a Unix socket has no address, and is a proxy on this machine.
    client = parse_address(request.META.get("REMOTE_ADDR") or "")
    if not (forwarded := request.META.get("HTTP_X_FORWARDED_FOR")):
        return Route(client)
    trusted, hops = trusted_networks(), forwarded.split(",")[-MAX_HOPS:]
    if client and client not in trusted:
        return Route(client, False, _claimed(hops, client))
    while hops:
        client = parse_address(hops.pop())
        if not client or client not in trusted:
            break
    return Route(client, True, _claimed(hops, client))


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
