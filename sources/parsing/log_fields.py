"""Addresses and host names in whole columns of a log, where parsing each value would be slow."""

from collections.abc import Iterator
from itertools import chain

import polars as pl

from sources.parsing.ip import parse_address
from sources.parsing.networks import LOCAL, Network, ranges, trusted_networks


def _openings(network: Network) -> Iterator[str]:
    """Patterns for how the range's addresses are written, which Polars tests without parsing."""
    if network.prefixlen == network.max_prefixlen:
        yield f"{network.network_address}$"
    elif network.version == 4:
        octets = -(-network.prefixlen // 8)
        for part in network.subnets(new_prefix=8 * octets):
            fixed = r"\.".join(str(part.network_address).split(".")[:octets])
            yield rf"(?:::ffff:)?{fixed}\.[0-9.]+$"
    else:  # a local range ends within the first group
        digits = -(-network.prefixlen // 4)
        for block in network.subnets(new_prefix=4 * digits):
            yield f"{block.network_address.exploded[:digits]:.<4}:"


IPV4 = r"(?:[0-9]{1,3}\.){3}[0-9]{1,3}"
ADDRESS = rf"^(?:{IPV4}|(?:[0-9a-fA-F]{{0,4}}:){{2,7}}(?:{IPV4}|[0-9a-fA-F]{{0,4}})(?:%\S+)?)$"
PRIVATE = f"(?i)^(?:{'|'.join(chain(*map(_openings, ranges(*LOCAL).networks)))})"
LABEL = r"[\w-]+"
HOST_NAME = rf"^(?:\*\.)?(?:{LABEL}\.)+(?:\p{{L}}{{2,}}|xn--{LABEL})\.?(?::[0-9]+)?$"
SERVER_PORT = ":(?:80|443)$"
#: The start of a request for a whole URL, with its authority.
ORIGIN = r"^(?i:https?)://([^/?]*)/?"
# As in 84-113-182-27.cable.example, the name that a provider gives an address.
SPELLED_ADDRESS = r"(?:^|[^0-9])[0-9]{1,3}(?:[-.][0-9]{1,3}){3}[-.]"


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


def host_in(fields: pl.Series) -> pl.Expr:
    """Each field that names a site, as it goes into a URL."""
    host = pl.lit(fields)
    is_name = host.str.contains(f"{HOST_NAME}|^localhost(?::[0-9]+)?$")
    return pl.when(is_name, ~host.str.contains(SPELLED_ADDRESS)).then(
        host.str.replace(SERVER_PORT, "").str.strip_prefix("*.")
    )


def authority_in(urls: pl.Series) -> pl.Series:
    return urls.str.extract("://([^/?]+)")


def without_port_and_www(names: pl.Series) -> pl.Series:
    return names.str.replace(r":[0-9]+$", "").str.strip_prefix("www.")


def is_proxy(addresses: pl.Series) -> pl.Series:
    """Whether each is known to be no visitor's: private, a trusted proxy's or Cloudflare's."""
    trusted, cloudflare = trusted_networks(), ranges("cloudflare")
    private = is_private(addresses)
    proxies = [
        text
        for text in addresses.filter(~private).drop_nulls().unique()
        if (address := parse_address(text)) and (address in trusted or address in cloudflare)
    ]
    return private | addresses.is_in(proxies).fill_null(False)
