"""Tells crawlers, monitors and scripts from people."""

import re
from functools import cache, lru_cache
from typing import Any

MAX_AGENT_LENGTH = 512
REMEMBERED_AGENTS = 20_000

# Some phones are called Cubot, Spider or Discovery. Apps repeat the name among their own details.
_PHONE_NAME = re.compile(
    r"(Android [\d.]+; (?:[a-z]{2}[-_][A-Za-z]{2}; )?)"
    r"(?!Mobile;|Tablet;|[^;)]*(?:compatible|(?<!Build)/\d))[^;)]+"
)
_APP_DETAILS = re.compile(r"\[FB[^\]]*\]|Instagram \d[^(]*\(.*")
# Cookie-consent scanners drive a real browser, and add no more than their maker's name to it.
_CONSENT_SCANNERS = [
    *("cookie", "consent", "onetrust", "usercentrics", "trustarc", "termly", "osano", "didomi"),
    *("iubenda", "complianz", "axeptio", "secureprivacy", "sourcepoint", "ccm19", "securiti"),
]


def without_phone_name(agent: str) -> str:
    return _PHONE_NAME.sub(r"\1K", agent)


def trimmed(agent: str | None) -> str:
    return (agent or "").strip()[:MAX_AGENT_LENGTH]


def is_bot(agent: str | None) -> bool:
    """An empty agent is a person: a server recorded the action."""
    return _is_bot(trimmed(agent))


@lru_cache(REMEMBERED_AGENTS)
def _is_bot(agent: str) -> bool:
    if len(agent) <= 1:
        return bool(agent)
    text = _APP_DETAILS.sub("", without_phone_name(agent)).lower()
    words, opening, patterns = _signs()
    return bool(
        any(map(text.__contains__, words))
        or opening.match(text)
        or any(pattern.search(text) for pattern in patterns)
    )


@cache
def _signs() -> tuple[list[str], Any, list[Any]]:
    """is-bot's patterns by kind: tried that way, they take a fraction of the time of one regex."""
    import regex
    from is_bot import Bots

    signs = sorted(Bots().patterns)
    words = [sign for sign in signs if re.fullmatch(r"[\w /;-]+", sign)]
    openings = [sign for sign in signs if sign.startswith("^")]
    others = [regex.compile(sign) for sign in signs if sign not in words + openings]
    return words + _CONSENT_SCANNERS, regex.compile("|".join(openings)), others
