"""Addresses and host names as logs write them."""

from ipaddress import ip_network

import polars as pl

from sources import conf
from sources.proxies import parse_address

IPV4 = r"(?:[0-9]{1,3}\.){3}[0-9]{1,3}"
ADDRESS = rf"^(?:{IPV4}|(?:[0-9a-fA-F]{{0,4}}:){{2,7}}(?:{IPV4}|[0-9a-fA-F]{{0,4}})(?:%\S+)?)$"
PRIVATE = (
    r"(?i)^(?:::ffff:)?(?:10|127|0|192\.168|169\.254|172\.(?:1[6-9]|2[0-9]|3[01])"
    r"|100\.(?:6[4-9]|[7-9][0-9]|1[01][0-9]|12[0-7]))\.[0-9.]+$|^(?:::1$|f[cd]..:|fe80:)"
)
LABEL = r"[\w-]+"
HOST_NAME = rf"^(?:\*\.)?(?:{LABEL}\.)+(?:\p{{L}}{{2,}}|xn--{LABEL})\.?(?::[0-9]+)?$"
SERVER_PORT = ":(?:80|443)$"
# As in 84-113-182-27.cable.example, the name that a provider gives an address.
SPELLED_ADDRESS = r"(?:^|[^0-9])[0-9]{1,3}(?:[-.][0-9]{1,3}){3}[-.]"
# From https://www.cloudflare.com/ips/. Much of the web stands behind these.
CLOUDFLARE = """
    173.245.48.0/20 103.21.244.0/22 103.22.200.0/22 103.31.4.0/22 141.101.64.0/18 108.162.192.0/18
    190.93.240.0/20 188.114.96.0/20 197.234.240.0/22 198.41.128.0/17 162.158.0.0/15 104.16.0.0/13
    104.24.0.0/14 172.64.0.0/13 131.0.72.0/22 2400:cb00::/32 2606:4700::/32 2803:f800::/32
    2405:b500::/32 2405:8100::/32 2a06:98c0::/29 2c0f:f248::/32
"""


def is_private(addresses: pl.Series) -> pl.Series:
    return addresses.str.contains(PRIVATE).fill_null(False)


def distinct(values: pl.Series) -> int:
    return values.drop_nulls().n_unique()


def are_visitors_names(values: pl.Series, peers: pl.Series) -> bool:
    """Whether the host names among these are what the visitors' addresses resolve to."""
    is_name = values.str.contains(HOST_NAME)
    names = values.filter(is_name).unique()
    spelled = int(names.str.contains(SPELLED_ADDRESS).sum())
    return spelled >= max(2, len(names) / 5) and 2 * len(names) >= distinct(peers.filter(is_name))


def address_in(fields: pl.Series) -> pl.Series:
    """Each field's address without its port. Of a list, the first public one, else the first."""
    if fields.str.contains(ADDRESS).all():
        return fields
    hop = pl.element().str.strip_chars(" +")
    hop = hop.str.replace(rf"^\[?({IPV4}|[^\]]+)\](?::[0-9]+)?$|^({IPV4}):[0-9]+$", "$1$2")
    hops = fields.str.replace_all("%20", "", literal=True).str.split(",").list.eval(hop)
    hops = hops.list.filter(pl.element().str.contains(ADDRESS))
    public = hops.list.filter(~pl.element().str.contains(PRIVATE))
    return public.list.first().fill_null(hops.list.first())


def is_proxy(addresses: pl.Series) -> pl.Series:
    """Whether each is known to be no visitor's: private, a trusted proxy's or Cloudflare's."""
    networks = [
        ip_network(network, strict=False)
        for network in (*conf.trusted_proxies(), *CLOUDFLARE.split())
    ]
    private = is_private(addresses)
    proxies = [
        text
        for text in addresses.filter(~private).drop_nulls().unique()
        if (address := parse_address(text)) and any(address in network for network in networks)
    ]
    return private | addresses.is_in(proxies).fill_null(False)
