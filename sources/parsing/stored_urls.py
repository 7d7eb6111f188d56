"""What is kept of a visited URL and its referrer. Queries carry reset tokens and mail addresses.

Trimming never changes what a row counts as: the appenders read a URL with the same pattern, and
all that is kept stays as it was spelled.
"""

import re
from functools import lru_cache
from urllib.parse import unquote_plus

from sources import conf

#: The authority (none for a bare path), the path and the query.
#: `urlsplit` is not used: it raises on URLs that still count, and respells others.
URL = re.compile(r"\s*(?:[A-Za-z][A-Za-z0-9+.-]*://([^/?#]*)|(?=/))([^?#]*)(?:\?([^#]*))?")
LONGEST_AUTHORITY = 1_000
TAG_PREFIXES = ("utm_", "mtm_", "pk_")
#: Each ad click id, and its network.
AD_CLICK_IDS = {
    **dict.fromkeys(["gclid", "gbraid", "wbraid", "dclid"], "Google"),
    "msclkid": "Bing",
    "ttclid": "TikTok",
    "twclid": "X",
    "yclid": "Yandex",
}
FACEBOOK_CLICK_ID = "fbclid"
CLICK_IDS = frozenset([*AD_CLICK_IDS, FACEBOOK_CLICK_ID])


def page_url(url: object) -> str | None:
    """Without login and fragment, and with only the tags and the parameters that settings name."""
    address, query = _split(url)
    if query:
        named = conf.kept_parameters()
        kept = [each for each in query.split("&") if _is_kept(each.partition("=")[0], named)]
        query = "&".join(kept).rstrip()
    # A space that ends a path counts only while something follows it.
    return f"{address}?{query}" if query or address[-1:].isspace() else address or None


def referrer_url(url: object) -> str | None:
    """Without login, query and fragment."""
    return _split(url)[0].rstrip() or None


#: The columns that hold links, and what trims each.
TRIMS = {"url": page_url, "referrer": referrer_url}


@lru_cache(4096)
def parameter_name(spelled: str) -> str:
    return unquote_plus(spelled).strip().lower()


def without_login(authority: str) -> str:
    host = authority.rpartition("@")[2]
    return f"@{host}" if host[:1].isspace() and "@" in authority else host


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
