"""What is kept of a visited URL and its referrer. Queries carry reset tokens and mail addresses.

Trimming never changes what a row counts as: the appenders read a URL with the same pattern, and
all that is kept stays as it was spelled, but search words, which are stored as they count.
"""

import re
from functools import lru_cache
from urllib.parse import quote_plus, urlencode

from sources import conf
from sources.parsing.pages import naming_values, parse_page, referrer_host, search_words
from sources.parsing.tags import CLICK_IDS, TAG_PREFIXES, anonymous_query, parse_tags
from sources.parsing.urls import LONGEST_AUTHORITY, URL, parameter_name, without_login


def page_url(url: object) -> str | None:
    """Without login and fragment, and with only the tags and the parameters that settings name."""
    return _page_url(url, keeps_search=True)


def page_url_without_search(url: object) -> str | None:
    return _page_url(url, keeps_search=False)


def _page_url(url: object, keeps_search: bool) -> str | None:
    address, query = _split(url)
    if query:
        named, searched = conf.kept_parameters(), conf.search_parameters()
        kept = []
        for parameter in query.split("&"):
            name, _, value = parameter.partition("=")
            if searched and _holds_only_search(name, searched):
                if keeps_search and (words := search_words(value)):
                    kept.append(f"{name}={quote_plus(words, safe='[]')}")
            elif _is_kept(name, named):
                kept.append(parameter)
        query = "&".join(kept).rstrip()
    # A space that ends a path counts only while something follows it.
    return f"{address}?{query}" if query or address[-1:].isspace() else address or None


def referrer_url(url: object) -> str | None:
    """Without login, query and fragment."""
    return _split(url)[0].rstrip() or None


#: The columns that hold links, and what trims each.
TRIMS = {"url": page_url, "referrer": referrer_url}


def counted_part_of_url(url: str | None) -> str | None:
    """A URL that counts the same, without login, click id, search words or other parameters."""
    if parse_page(url).path is None or not (found := URL.match((url or "").rstrip())):
        return None
    named = urlencode(naming_values(found[3] or "", conf.page_parameters()))
    query = "&".join(filter(None, [named, anonymous_query(parse_tags(found[3] or ""))]))
    address = _site_part(found) + found[2]
    return f"{address}?{query}" if query or address != address.rstrip() else address


def counted_part_of_referrer(url: str | None) -> str | None:
    found = URL.match(url or "")
    return f"{_site_part(found)}/" if found and referrer_host(url) else None


def _site_part(url: re.Match[str]) -> str:
    return "" if url[1] is None else url.string[: url.start(1)] + without_login(url[1])


def _holds_only_search(spelled: str, searched: tuple[str, ...]) -> bool:
    """A parameter that is also a tag, or names the page, counts as it was spelled."""
    return parameter_name(spelled) in searched and not _is_kept(
        spelled, frozenset(conf.page_parameters())
    )


@lru_cache(4096)
def _is_kept(spelled: str, named: frozenset[str]) -> bool:
    name = parameter_name(spelled)
    return name in CLICK_IDS or name.startswith(TAG_PREFIXES) or name in named


def _split(url: object) -> tuple[str, str]:
    """The text up to its query, and the query."""
    text = url.strip() if isinstance(url, str) else ""
    if not (found := URL.match(text)):
        address, _, query = text.partition("#")[0].partition("?")
        return address, query
    authority, path, query = found[1], found[2], found[3] or ""
    if authority is None:
        return path, query
    if len(authority) > LONGEST_AUTHORITY:
        return "", ""
    return text[: found.start(1)] + without_login(authority) + path, query
