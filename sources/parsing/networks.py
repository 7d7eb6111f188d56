"""The ranges of addresses that proxies are in. The standalone settings import this too."""

from bisect import bisect_right
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, collapse_addresses, ip_network
from typing import Any

from sources import conf
from sources.parsing.ip import Address, parse_address

Network = IPv4Network | IPv6Network

#: What each name in DAYTALLY_TRUSTED_PROXIES stands for.
NAMED = {
    "loopback": "127.0.0.0/8 ::1",
    # With the shared and the link-local ranges, from which hosting platforms' proxies connect.
    "private": """
        10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 169.254.0.0/16 0.0.0.0/8
        fc00::/7 fe80::/10
    """,
    # Cloudflare publishes these at https://www.cloudflare.com/ips/.
    "cloudflare": """
        173.245.48.0/20 103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 141.101.64.0/18
        108.162.192.0/18 190.93.240.0/20 188.114.96.0/20 197.234.240.0/22 198.41.128.0/17
        162.158.0.0/15 104.16.0.0/13 104.24.0.0/14 172.64.0.0/13 131.0.72.0/22
        2400:cb00::/32 2606:4700::/32 2803:f800::/32 2405:b500::/32 2405:8100::/32
        2a06:98c0::/29 2c0f:f248::/32
    """,
}
LOCAL = ("loopback", "private")
EXPECTED = "private, cloudflare, and addresses such as 203.0.113.0/24"


class Ranges:
    """Each entry is a name, an address or a range. Any other raises ValueError."""

    def __init__(self, *entries: str) -> None:
        texts = (each for entry in entries for each in NAMED.get(entry.lower(), entry).split())
        self.networks = [ip_network(text, strict=False) for text in texts]
        # For each version, where the ranges start and end in turn.
        self._edges: dict[int, list[int]] = {4: [], 6: []}
        for version, edges in self._edges.items():
            alike: list[Any] = [each for each in self.networks if each.version == version]
            for network in collapse_addresses(alike):
                edges += int(network[0]), int(network[-1]) + 1

    def __contains__(self, address: Address) -> bool:
        return bisect_right(self._edges[address.version], int(address)) % 2 == 1


ranges = lru_cache(maxsize=64)(Ranges)


def trusted_networks() -> Ranges:
    entries = conf.trusted_proxies()
    try:
        return ranges("loopback", *entries)
    except ValueError:
        raise conf.wrong("DAYTALLY_TRUSTED_PROXIES", ",".join(entries), EXPECTED) from None


@lru_cache(maxsize=1024)
def name_of(text: str) -> str | None:
    """The name whose ranges hold the address."""
    address = parse_address(text)
    return next((name for name in NAMED if address and address in ranges(name)), None)
