"""Host names as the ways in compare them."""

import re
from functools import lru_cache
from urllib.parse import urlsplit

import idna

from sources import conf

HOST = re.compile(r"[^\s\x00-\x1f%]{1,253}")


@lru_cache(maxsize=1024)
def bare_host(address: str) -> str:
    """The host of a URL or a host name: lower-case Unicode, without port or `www.`."""
    try:
        host = urlsplit(address if "//" in address else f"//{address}").hostname or ""
        host = idna.decode(host) if "xn--" in host else host
    except ValueError:
        return ""
    if not HOST.fullmatch(host):
        return ""
    return host.strip(".").removeprefix("*.").removeprefix("www.")


def is_own(host: str) -> bool:
    """Whether a bare host is one of DAYTALLY_DOMAINS or below one."""
    return bool(host) and any(f".{host}".endswith(f".{bare_host(own)}") for own in conf.domains())
