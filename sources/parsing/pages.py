"""What a URL counts as: its host, its path and its tags."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote, unquote_plus, urlencode

from sources.conf import page_parameters
from sources.parsing.stored_urls import LONGEST_AUTHORITY, URL, parameter_name, without_login
from sources.parsing.tags import Tags, anonymous_query, parse_tags

MASKED_ADDRESS = "[email]"
_AUTHORITY = re.compile(r"(?:.*@)?(?:\[([0-9a-f:.]+)\]|([^\[\]:@]*))(?::[^\[\]@]*)?", re.DOTALL)
# Also one that was encoded twice. `logo@2x.png` and `react@18.2.0` are none.
_MAIL_ADDRESS = re.compile(
    r"(?<![\w.%+'-])[\w.%+'-]+(?:@|%40)(?!\dx\.)(?:[\w-]+\.)+(?:xn--[\w-]+|[^\W\d_]{2,})"
)
_NO_TAGS = Tags()


class Page(NamedTuple):
    host: str | None = None
    path: str | None = None
    click_id: str | None = None
    is_tagged: bool = False
    utm_source: str | None = None
    utm_medium: str | None = None
    utm_campaign: str | None = None


def parse_page(url: str | None, parameters: tuple[str, ...] = ()) -> Page:
    """`parameters` are those that name a page, and so join its path."""
    if not (found := URL.match(url.rstrip() if url else "")):
        return Page()
    authority, path, query = found.groups()
    host = host_in(authority) if authority else ""
    if host is None:
        return Page()
    if "%" in path or "@" in path:
        path = _masked(unquote(path))
    if parameters and query and (named := _naming_values(query, parameters)):
        path = f"{path or '/'}?" + "&".join(f"{name}={_masked(value)}" for name, value in named)
    return Page(host or None, path or "/", *(parse_tags(query) if query else _NO_TAGS))


def _masked(text: str) -> str:
    return _MAIL_ADDRESS.sub(MASKED_ADDRESS, text) if "@" in text or "%40" in text else text


def _naming_values(query: str, parameters: tuple[str, ...]) -> list[tuple[str, str]]:
    """In the order of `parameters`, so that a page has one spelling."""
    values: dict[str, str] = {}
    for parameter in query.split("&"):
        name, _, value = parameter.partition("=")
        if (name := parameter_name(name)) in parameters and (value := unquote_plus(value).strip()):
            values.setdefault(name, value)
    return [(name, values[name]) for name in parameters if name in values]


def referrer_host(url: str | None) -> str | None:
    found = URL.match(url or "")
    return (host_in(found[1]) or None) if found and found[1] else None


def counted_part_of_url(url: str | None) -> str | None:
    """A URL that counts the same, with no login, click id, fragment or other parameter."""
    if parse_page(url).path is None or not (found := URL.match((url or "").rstrip())):
        return None
    named = urlencode(_naming_values(found[3] or "", page_parameters()))
    query = "&".join(filter(None, [named, anonymous_query(parse_tags(found[3] or ""))]))
    address = _site_part(found) + found[2]
    return f"{address}?{query}" if query or address != address.rstrip() else address


def counted_part_of_referrer(url: str | None) -> str | None:
    found = URL.match(url or "")
    return f"{_site_part(found)}/" if found and referrer_host(url) else None


def _site_part(url: re.Match[str]) -> str:
    return "" if url[1] is None else url.string[: url.start(1)] + without_login(url[1])


def host_in(authority: str) -> str | None:
    """The host of `user@WWW.Host.:80`, or None if that is broken."""
    return _host_in(authority) if len(authority) <= LONGEST_AUTHORITY else None


@lru_cache(50_000)
def _host_in(authority: str) -> str | None:
    if not (found := _AUTHORITY.fullmatch(authority.strip().lower())):
        return None
    host = (found[1] or found[2]).rstrip(".").removeprefix("www.")
    return ".".join(map(_unicode_label, host.split("."))) if "xn--" in host else host


@lru_cache(50_000)
def site_of(host: str) -> str:
    """The registrable domain. A host that has none, such as an address, stands for itself."""
    if ":" in host or host.replace(".", "").isdigit():
        return host
    return _public_suffixes().privatesuffix(host) or host


def _unicode_label(label: str) -> str:
    if label.startswith("xn--"):
        with suppress(UnicodeError):
            # Encoding it again refuses the lone surrogates that punycode can spell.
            return label[4:].encode().decode("punycode").lower().encode().decode() or label
    return label


@cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
