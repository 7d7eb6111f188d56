"""Notices many browsers behind few addresses: a proxy that makes them count as few visitors.

It judges samples of distinct browsers, and only by what most of a sample shows. So one office, or
a few forged headers, raise no warning.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

from django.core.cache import cache

from sources.http import rates, setup_problems
from sources.http.proxies import Route
from sources.models import SetupProblem
from sources.parsing.networks import LOCAL, name_of

SAMPLE = 100
MOST_SAMPLES_A_MINUTE = 5
# How many browsers are enough: where the requests show a proxy; where they share a local address;
# and where they only share forwarded addresses, as an office's do.
ENOUGH_RELAYED, ENOUGH_LOCAL, ENOUGH_FORWARDED = 10, 20, 80
AGENTS_OF_A_SHARED_ADDRESS = 10
UNTRUSTED, SHARED = SetupProblem.Kind.UNTRUSTED_PROXY, SetupProblem.Kind.SHARED_ADDRESS


class Browser(NamedTuple):
    address: str
    is_forwarded: bool
    claimed_hash: int | None
    agent_hash: int


def note(route: Route, agent: str) -> None:
    if route.claimed and not route.is_forwarded:
        setup_problems.note(SetupProblem.Kind.FORWARDER, str(route.client))
    if not route.client or not agent.startswith("Mozilla/"):
        return
    key = rates.window("browsers", setup_problems.REMEMBERED_SECONDS)
    if (sample := cache.get(key, [])) is None:
        return
    # A plain tuple, since each page view unpickles the sample.
    claimed = crc32(route.claimed.packed) if route.claimed else None
    browser = str(route.client), route.is_forwarded, claimed, crc32(agent.encode(errors="replace"))
    if browser in sample:
        return
    sample.append(browser)
    if len(sample) < SAMPLE:
        cache.set(key, sample, setup_problems.REMEMBERED_SECONDS)
    elif rates.count("samples", seconds=60) < MOST_SAMPLES_A_MINUTE:
        cache.delete(key)
    else:  # a busy site has shown enough, and is spared the work for a minute
        cache.set(key, None, 60)
    if len(sample) % ENOUGH_RELAYED == 0:
        _judge(list(map(Browser._make, sample)))


def _judge(sample: list[Browser]) -> None:
    for kind, suspects, enough in _suspects(sample):
        if len(suspects) >= enough and 2 * len(suspects) > len(sample):
            commonest = Counter(browser.address for browser in suspects).most_common(3)
            setup_problems.store(kind, dict(commonest))
            return
    if len(sample) == SAMPLE:
        setup_problems.forget([UNTRUSTED, SHARED])


def _suspects(sample: list[Browser]) -> Iterator[tuple[str, list[Browser], int]]:
    relayed = [browser for browser in sample if browser.claimed_hash is not None]
    # One script that makes up addresses is no proxy, nor is one office behind its web filter.
    senders = {(browser.address, browser.agent_hash) for browser in relayed}
    if len(senders) > 1 and len({browser.claimed_hash for browser in relayed}) >= ENOUGH_RELAYED:
        yield UNTRUSTED, relayed, ENOUGH_RELAYED
    yield SHARED, [each for each in sample if name_of(each.address) == "cloudflare"], ENOUGH_RELAYED
    agents = Counter(address for address, _ in {(each.address, each.agent_hash) for each in sample})
    sharing = [each for each in sample if agents[each.address] >= AGENTS_OF_A_SHARED_ADDRESS]
    yield SHARED, [each for each in sharing if name_of(each.address) in LOCAL], ENOUGH_LOCAL
    yield SHARED, [each for each in sharing if each.is_forwarded], ENOUGH_FORWARDED
