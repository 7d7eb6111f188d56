"""Search engines, networks, web mail, assistants and payment gateways, by host or by name."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from appenders.errors import Refusal
from appenders.normalize.url import host_in

GATEWAY = "GATEWAY"
KINDS = ("SEARCH", "SOCIAL", "EMAIL", "AI", GATEWAY)
_COUNTRY_ENDING = re.compile(r"\.(?:com|cat|(?:(?:com?|ne|or|org|off|gov|it)\.)?[a-z]{2})$")


class Source(NamedTuple):
    name: str
    kind: str


class KnownSources:
    def __init__(self, *documents: str) -> None:
        self._by_name: dict[str, Source] = {}
        self._by_host: dict[str, Source] = {}
        for document in documents:
            for kind, sources in tomllib.loads(document).items():
                if kind.upper() not in KINDS or not isinstance(sources, dict):
                    raise ValueError(f"{kind} is none of the tables {', '.join(KINDS).lower()}")
                for name, hosts in sources.items():
                    self._add(
                        Source(name, kind.upper()), [hosts] if isinstance(hosts, str) else hosts
                    )

    @property
    def names(self) -> list[str]:
        return [source.name for source in self._by_name.values()]

    def of_host(self, host: str) -> Source | None:
        """The most specific listed host that covers this one."""
        found = self._listed(f"={host}")
        while host and not found:
            found, host = self._listed(host), host.partition(".")[2]
        return found

    def of_tag(self, utm_source: str) -> Source | None:
        found = self._by_name.get(utm_source) or self.of_host(host_in(utm_source) or "")
        return None if found and found.kind == GATEWAY else found

    def _listed(self, host: str) -> Source | None:
        return self._by_host.get(host) or self._by_host.get(_COUNTRY_ENDING.sub(".*", host))

    def _add(self, source: Source, hosts: list[str]) -> None:
        if source.kind != GATEWAY:
            self._by_name[source.name.lower()] = source
        self._by_host |= {host_in(host) or host: source for host in hosts}


@cache
def known_sources(users_file: str | None) -> KnownSources:
    shipped = files(__package__).joinpath("known_sources.toml").read_text("utf-8")
    try:
        return KnownSources(shipped, Path(users_file).read_text("utf-8-sig") if users_file else "")
    except (OSError, ValueError, TypeError) as error:
        raise Refusal(f"DAYTALLY_SOURCES_FILE ({users_file}) cannot be read: {error}") from error
