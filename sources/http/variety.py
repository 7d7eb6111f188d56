"""Bounds how many different properties and search words visitors can bring in a day.

Each distinct value takes room in the statistics for good, and anyone may send one. Each process
counts for itself, in memory: a key for each value would flood the default cache.
"""

import logging
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from typing import Any

from django.utils import timezone

from sources import conf
from sources.http import rates, setup_problems
from sources.models import SetupProblem
from sources.parsing.ip import subscriber_of
from sources.parsing.pages import parse_page
from sources.parsing.properties import parse_properties, stored_properties
from sources.parsing.stored_urls import page_url_without_search

NAMES, SETS, SEARCHES = "property names", "sets of properties", "searches"
MOST_NAMES = 500
#: One address may bring this part of a limit, so that it cannot use up everybody's.
SHARES = 10

logger = logging.getLogger(__name__)


@dataclass
class _Seen:
    hashes: set[int] = field(default_factory=set)
    is_logged: bool = False


def limited(row: dict[str, Any]) -> dict[str, Any]:
    """The action without the values that are new today and past a limit."""
    if not (most := conf.collect_variety()):
        return row
    row, address = dict(row), row["ip_address"] or ""
    if given := parse_properties(row.get("properties")):
        text = stored_properties({n: v for n, v in given if _admits(NAMES, n, MOST_NAMES, address)})
        row["properties"] = text if text and _admits(SETS, text, most, address) else None
    names = conf.search_parameters()
    words = names and parse_page(row["url"], search_parameters=names).search
    if words and not _admits(SEARCHES, words, most, address):
        row["url"] = page_url_without_search(row["url"])
    return row


@lru_cache(maxsize=3)
def _seen(kind: str, day: date) -> _Seen:
    return _Seen()


def _admits(kind: str, value: str, most: int, address: str) -> bool:
    day = timezone.localdate(timezone=timezone.get_default_timezone())
    seen, share = _seen(kind, day), -(-most // SHARES)
    if hash(value) in seen.hashes:
        return True
    sender = f"new:{kind.replace(' ', '-')}:{day}:{subscriber_of(address)}"
    if len(seen.hashes) < most and rates.count(sender, setup_problems.REMEMBERED_SECONDS) <= share:
        seen.hashes.add(hash(value))
        return True
    if not seen.is_logged:
        seen.is_logged = True
        logger.warning(
            "New %s are left out of actions: a day takes %d, and %d of them from one address. "
            "See DAYTALLY_COLLECT_VARIETY.",
            *(kind, most, share),
        )
    setup_problems.note(SetupProblem.Kind.TOO_VARIED, kind)
    return False
