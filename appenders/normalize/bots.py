"""Tells crawlers, monitors and scripts from people."""

import re
from functools import cache, lru_cache
from typing import Any

MAX_AGENT_LENGTH = 512
REMEMBERED_AGENTS = 20_000

# Where an agent names the phone. Some phones are called Cubot, Spider or Discovery.
_PHONE_NAMES = re.compile(
    r"(?<=android )([\d.]+); (?:[a-z]{2}[-_][a-z]{2}; )?"
    r"(?![^;)]*(?:compatible|(?<!build)/\d))[^;)]+"
    r"|\[fb[^\]]*\]|instagram \d[^(]*\(.*"
)


def trimmed(agent: str | None) -> str:
    return (agent or "").strip()[:MAX_AGENT_LENGTH]


def is_bot(agent: str | None) -> bool:
    """An empty agent is a person: a server recorded the action."""
    return _is_bot(trimmed(agent))


@lru_cache(REMEMBERED_AGENTS)
def _is_bot(agent: str) -> bool:
    if len(agent) <= 1:
        return bool(agent)
    text = _PHONE_NAMES.sub(lambda found: f"{found[1]}; k" if found[1] else "", agent.lower())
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
    return words, regex.compile("|".join(openings)), others
