"""The campaign tags and the click id in a URL's query."""

from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_plus, urlencode

from sources.parsing.masking import masked
from sources.parsing.urls import parameter_name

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
#: Each tag's spellings. The first that a query has wins.
_SPELLINGS = {
    "utm_source": ("utm_source", "mtm_source", "pk_source"),
    "utm_medium": ("utm_medium", "mtm_medium", "pk_medium"),
    "utm_campaign": ("utm_campaign", "mtm_campaign", "mtm_cpn", "pk_campaign", "pk_cpn"),
    "utm_content": ("utm_content", "mtm_content", "pk_content"),
    "utm_term": (
        "utm_term",
        "mtm_keyword",
        "mtm_kwd",
        "mtm_term",
        "pk_keyword",
        "pk_kwd",
        "pk_term",
    ),
}
# Not every pk_* is a tag: pk_vid, for one, carries a visitor from one own domain to the next.
_PK_TAGS = {
    f"pk_{name}"
    for name in (
        *("source", "medium", "campaign", "cpn", "keyword", "kwd"),
        *("term", "content", "cid", "group", "placement"),
    )
}


class Tags(NamedTuple):
    #: The name of the first ad click id, else of Facebook's.
    click_id: str | None = None
    is_tagged: bool = False
    utm_source: str | None = None
    utm_medium: str | None = None
    utm_campaign: str | None = None
    utm_content: str | None = None
    utm_term: str | None = None


@lru_cache(10_000)
def parse_tags(query: str) -> Tags:
    click_id = None
    tags: dict[str, str] = {}
    for parameter in query.split("&"):
        name, _, value = parameter.partition("=")
        name = parameter_name(name)
        if name in CLICK_IDS:
            if click_id not in AD_CLICK_IDS and unquote_plus(value).strip():
                click_id = name
        elif _is_tag(name) and (value := unquote_plus(value).strip().lower()):
            tags.setdefault(name, value)
    if not tags:
        return Tags(click_id)
    source, medium, campaign, content, term = [
        next(filter(None, map(tags.get, names)), None) for names in _SPELLINGS.values()
    ]
    # Mailing tools put the reader's address in these two.
    content, term = content and masked(content), term and masked(term)
    return Tags(click_id, True, source, medium, campaign, content, term)


def anonymous_query(tags: Tags) -> str:
    """A query that counts the same, and holds nothing else."""
    query = {name: value for name in _SPELLINGS if (value := getattr(tags, name))}
    if tags.is_tagged and not query:
        query["utm_id"] = "erased"
    if tags.click_id:
        query[tags.click_id] = "erased"
    return urlencode(query)


def _is_tag(name: str) -> bool:
    return name.startswith(("utm_", "mtm_")) or name in _PK_TAGS
