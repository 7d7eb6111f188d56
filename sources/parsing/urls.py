"""Cutting a URL into its parts."""

import re
from functools import lru_cache
from urllib.parse import unquote_plus, urlsplit

#: The authority (none for a bare path), the path and the query.
#: `urlsplit` is not used: it raises on URLs that still count, and respells others.
URL = re.compile(r"\s*(?:[A-Za-z][A-Za-z0-9+.-]*://([^/?#]*)|(?=/))([^?#]*)(?:\?([^#]*))?")
LONGEST_AUTHORITY = 1_000
_AUTHORITY = re.compile(r"\s*(?:(?:[A-Za-z][A-Za-z0-9+.-]*:)?//)?([^/?#]*)")


def authority_of(text: str) -> str:
    """Of a URL, which may lack its scheme, as where a person names a site."""
    return found[1].strip() if (found := _AUTHORITY.match(text)) else ""


def as_browsers_read(url: str) -> str | None:
    """A full URL with slashes for backslashes, no tab or line break, and a lower-case scheme."""
    try:
        parts = urlsplit(url.strip().replace("\\", "/"))
    except ValueError:
        return None
    return parts.geturl() if parts.scheme and parts.hostname else None


def without_login(authority: str) -> str:
    host = authority.rpartition("@")[2]
    return f"@{host}" if host[:1].isspace() and "@" in authority else host


@lru_cache(4096)
def parameter_name(spelled: str) -> str:
    return unquote_plus(spelled).strip().lower()
