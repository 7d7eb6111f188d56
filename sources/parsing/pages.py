"""What a URL counts as: its host, its path, its tags and its search words."""

from typing import NamedTuple
from urllib.parse import unquote, unquote_plus

from sources.parsing.hosts import canonical_host
from sources.parsing.masking import masked, masked_path, printable
from sources.parsing.tags import parse_tags
from sources.parsing.urls import URL, parameter_name

LONGEST_SEARCH = 100


class Page(NamedTuple):
    host: str | None = None
    path: str | None = None
    click_id: str | None = None
    is_tagged: bool = False
    utm_source: str | None = None
    utm_medium: str | None = None
    utm_campaign: str | None = None
    utm_content: str | None = None
    utm_term: str | None = None
    search: str | None = None


def parse_page(
    url: str | None, parameters: tuple[str, ...] = (), search_parameters: tuple[str, ...] = ()
) -> Page:
    """`parameters` are those that name a page, and so join its path."""
    if not (found := URL.match(url.rstrip() if url else "")):
        return Page()
    authority, path, query = found.groups()
    host = canonical_host(authority) if authority else ""
    if host is None:
        return Page()
    if "%" in path or "@" in path:
        path = masked_path(unquote(path))
    if parameters and query and (named := naming_values(query, parameters)):
        path = f"{path or '/'}?" + "&".join(f"{name}={masked_path(value)}" for name, value in named)
    if not query:
        return Page(host or None, path or "/")
    search = _search(query, search_parameters) if search_parameters else None
    return Page(host or None, path or "/", *parse_tags(query), search)


def search_words(spelled: str) -> str:
    """What the value of a search parameter counts as."""
    words = " ".join(printable(unquote_plus(spelled)).lower().split())
    return masked(words)[:LONGEST_SEARCH].rstrip()


def _search(query: str, names: tuple[str, ...]) -> str | None:
    """The words of the first of `names` that has any."""
    given = [parameter.partition("=") for parameter in query.split("&")]
    values = (value for name in names for key, _, value in given if parameter_name(key) == name)
    return next(filter(None, map(search_words, values)), None)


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
