"""What a URL counts as: its host, its path and its tags."""

import re
from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from sources.parsing.hosts import canonical_host
from sources.parsing.tags import Tags, parse_tags
from sources.parsing.urls import URL, parameter_name

MASKED_ADDRESS = "[email]"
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
    host = canonical_host(authority) if authority else ""
    if host is None:
        return Page()
    if "%" in path or "@" in path:
        path = _masked(unquote(path))
    if parameters and query and (named := naming_values(query, parameters)):
        path = f"{path or '/'}?" + "&".join(f"{name}={_masked(value)}" for name, value in named)
    return Page(host or None, path or "/", *(parse_tags(query) if query else _NO_TAGS))


def _masked(text: str) -> str:
    return _MAIL_ADDRESS.sub(MASKED_ADDRESS, text) if "@" in text or "%40" in text else text


def naming_values(query: str, parameters: tuple[str, ...]) -> list[tuple[str, str]]:
    """In the order of `parameters`, so that a page has one spelling."""
    values: dict[str, str] = {}
    for parameter in query.split("&"):
        name, _, value = parameter.partition("=")
        if (name := parameter_name(name)) in parameters and (value := unquote_plus(value).strip()):
            values.setdefault(name, value)
    return [(name, values[name]) for name in parameters if name in values]


def referrer_host(url: str | None) -> str | None:
    found = URL.match(url or "")
    return (canonical_host(found[1]) or None) if found and found[1] else None
