"""One spelling for each IP address."""

import re
from socket import AF_INET, AF_INET6, inet_ntop, inet_pton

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
