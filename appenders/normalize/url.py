"""Hosts, paths and campaign tags. `urlsplit` is not used: it raises on URLs that still count."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote, unquote_plus, urlencode

_URL = re.compile(r"\s*(?:[A-Za-z][A-Za-z0-9+.-]*://([^/?#]*)|(?=/))([^?#]*)(?:\?([^#]*))?")
_AUTHORITY = re.compile(r"(?:.*@)?(?:\[([0-9a-f:.]+)\]|([^\[\]:@]*))(?::[^\[\]@]*)?", re.DOTALL)
_LONGEST_AUTHORITY = 1_000
_CLICK_IDS = {"gclid", "gbraid", "wbraid", "msclkid"}
_CAMPAIGN_TAGS = ("utm_source", "utm_medium", "utm_campaign")
_TAGS = {*_CAMPAIGN_TAGS, *_CLICK_IDS}
_NO_TAGS = (False, None, None, None)


class Page(NamedTuple):
    host: str | None = None
    path: str | None = None
    has_click_id: bool = False
    utm_source: str | None = None
    utm_medium: str | None = None
    utm_campaign: str | None = None


def parse_page(url: str | None) -> Page:
    if not (found := _URL.match(url.rstrip() if url else "")):
        return Page()
    authority, path, query = found.groups()
    host = host_in(authority) if authority else ""
    if host is None:
        return Page()
    return Page(host or None, unquote(path) or "/", *(_tags(query) if query else _NO_TAGS))


def referrer_host(url: str | None) -> str | None:
    found = _URL.match(url or "")
    return (host_in(found[1]) or None) if found and found[1] else None


def counted_part_of_url(url: str | None) -> str | None:
    """A URL that counts the same, with no login, click id, fragment or other parameter."""
    page = parse_page(url)
    if page.path is None or not (found := _URL.match((url or "").rstrip())):
        return None
    tags = {name: getattr(page, name) for name in _CAMPAIGN_TAGS}
    tags["gclid"] = page.has_click_id and "erased"
    query = urlencode({name: value for name, value in tags.items() if value})
    address = _site_part(found) + found[2]
    return f"{address}?{query}" if query or address != address.rstrip() else address


def counted_part_of_referrer(url: str | None) -> str | None:
    found = _URL.match(url or "")
    return f"{_site_part(found)}/" if found and referrer_host(url) else None


def _site_part(url: re.Match[str]) -> str:
    return "" if url[1] is None else url.string[: url.start(1)] + url[1].rpartition("@")[2]


def host_in(authority: str) -> str | None:
    """The host of `user@WWW.Host.:80`, or None if that is broken."""
    return _host_in(authority) if len(authority) <= _LONGEST_AUTHORITY else None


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


def _tags(query: str) -> tuple[bool, str | None, str | None, str | None]:
    tags: dict[str, str] = {}
    for parameter in query.split("&"):
        name, _, value = parameter.partition("=")
        name = unquote_plus(name).strip().lower()
        if name in _TAGS and (value := unquote_plus(value).strip().lower()):
            tags.setdefault(name, value)
    has_click_id = not _CLICK_IDS.isdisjoint(tags)
    return has_click_id, tags.get("utm_source"), tags.get("utm_medium"), tags.get("utm_campaign")


@cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
