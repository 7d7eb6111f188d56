"""The known fields of log lines that are JSON objects."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import polars as pl
from pydantic_core import from_json

from sources.importing.formats.logs.fields import FIELD_OF, NAMES, lacking, plain
from sources.importing.formats.logs.formats import JSON, TELLTALES, Format, told_by

# The names of objects that can hold a known key, as `request` and `request_headers` do.
PARENTS = {name[:end] for name in FIELD_OF for end, letter in enumerate(name) if letter == "_"}
# A header that was not sent has no key.
NO_AGENT = {NAMES["agent"][-1]: "-"}


def unwrapped(line: str) -> str:
    """The line that Docker's json-file driver wrapped."""
    try:
        return str(from_json(line)["log"]).strip()
    except ValueError:
        return line


def cut(lines: pl.DataFrame) -> Iterator[tuple[Format, str, pl.DataFrame]]:
    """The lines of each format with a column for each known key, or the reason to reject them."""
    found: dict[tuple[Format, str], dict[int, dict[str, str]]] = defaultdict(dict)
    for index, line in enumerate(lines["body"].to_list()):
        if r"\x" in line:  # unless told `escape=json`, nginx writes \x22 for a quote
            line = line.replace("\\\\", r"\u005c").replace(r"\x", r"\\x")
        row = NO_AGENT.copy()
        try:
            _gather(from_json(line), "", row)
        except ValueError:
            found[JSON, "it is not JSON, or is nested too deeply"][index] = row
        else:
            found[_verdict(frozenset(row))][index] = row
    for (log_format, reason), rows in found.items():
        named = [
            pl.Series(name, [row.get(name) for row in rows.values()], pl.String)
            for name in FIELD_OF.keys() & set().union(*rows.values())
        ]
        yield log_format, reason, lines[list(rows)].hstack(named)


@lru_cache(maxsize=1024)
def _verdict(names: frozenset[str]) -> tuple[Format, str]:
    missing = lacking(names)
    return told_by(names, JSON), missing and f"it has no {missing} under a known key"


class _Names(dict[str, str]):
    """The plain name of each key below one parent, or "" for a key that leads to nothing known."""

    def __init__(self, parent: str) -> None:
        self._parent = parent

    def __missing__(self, key: str) -> str:
        name = plain(f"{self._parent}.{key}")
        is_known = name in FIELD_OF or name in PARENTS or name in TELLTALES
        name = name if is_known else ""
        if len(self) < 1000 and len(key) < 100:  # visitors choose the names of headers
            self[key] = name
        return name


NAMES_BELOW = {parent: _Names(parent) for parent in ("", *PARENTS)}


def _gather(record: dict[str, Any], parent: str, row: dict[str, str]) -> None:
    names = NAMES_BELOW[parent]
    for key in filter(names.__getitem__, record):
        name, value = names[key], record[key]
        if type(value) is str:
            row[name] = value
        elif type(value) is list:  # a header, which may have come more than once
            row[name] = ", ".join(map(str, value))
        elif type(value) is not dict:
            row[name] = "" if value is None else str(value)
        elif name in PARENTS:
            _gather(value, name, row)
