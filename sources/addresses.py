"""What is kept of a visited URL and its referrer. Queries carry reset tokens and mail addresses."""

from urllib.parse import unquote_plus, urlsplit

MAX_URL = 4096
CLICK_IDS = frozenset(
    ["gclid", "gbraid", "wbraid", "dclid", "msclkid", "fbclid", "ttclid", "twclid", "yclid"]
)


def _is_for_attribution(parameter: str) -> bool:
    name = unquote_plus(parameter.partition("=")[0]).strip().lower()
    return name.startswith("utm_") or name in CLICK_IDS


def _split(url: object) -> tuple[str, str] | None:
    """The URL up to its path, without user and password, and its query."""
    if not isinstance(url, str):
        return None
    try:
        parts = urlsplit(url.strip().replace("\\", "/"))  # as browsers read a backslash
    except ValueError:
        return None
    if not parts.scheme or not parts.hostname:
        return None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}", parts.query


def page_url(url: object) -> str | None:
    parts = _split(url)
    if not parts or not parts[0].startswith(("http://", "https://")):
        return None
    query = "&".join(filter(_is_for_attribution, parts[1].split("&")))
    return (f"{parts[0]}?{query}" if query else parts[0])[:MAX_URL]


def referrer_url(url: object) -> str | None:
    parts = _split(url)
    return parts[0][:MAX_URL] if parts else None
