"""One spelling for each IP address."""

import re
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from socket import AF_INET, AF_INET6, inet_ntop, inet_pton

Address = IPv4Address | IPv6Address

_IPV4_MAPPED = bytes(10) + b"\xff\xff"
_WRAPPED = re.compile(r"\[([^\]]*)\](?::\d+)?|([^:]*):\d+")


def canonical_ip(text: str | None) -> str | None:
    """The first address of a forwarding list, without brackets, port or zone."""
    address = (text or "").partition(",")[0].strip()
    if (":" in address or "[" in address) and (wrapped := _WRAPPED.fullmatch(address)):
        address = wrapped[1] or wrapped[2] or ""
    try:
        # `ipaddress` is ten times slower, and nearly every visitor has another address.
        if ":" not in address:
            inet_pton(AF_INET, address)
            return address
        packed = inet_pton(AF_INET6, address.partition("%")[0])
    except (OSError, ValueError):
        return None
    if packed.startswith(_IPV4_MAPPED):
        return inet_ntop(AF_INET, packed[12:])
    return inet_ntop(AF_INET6, packed)


@lru_cache(maxsize=1024)
def parse_address(text: str) -> Address | None:
    """The address that the text counts as, in a form that ranges can be asked for."""
    if not (address := canonical_ip(text)):
        return None
    return ip_address(inet_pton(AF_INET6 if ":" in address else AF_INET, address))


def subscriber_of(address: str) -> str:
    """One IPv6 subscriber has a whole /64."""
    if ":" not in address:
        return address
    return f"{inet_ntop(AF_INET6, inet_pton(AF_INET6, address)[:8] + bytes(8))}/64"
