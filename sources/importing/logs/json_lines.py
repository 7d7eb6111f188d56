"""The known fields of log lines that are JSON objects."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl
from pydantic_core import from_json

from sources.importing.logs.fields import FIELD_OF, NAMES, lacking, plain
from sources.importing.logs.formats import JSON, Format, told_by

DEPTH = 3  # as in request.headers.User-Agent


def unwrapped(line: str) -> str:
    """The line that Docker's json-file driver wrapped."""
    try:
        return str(from_json(line)["log"]).strip()
    except ValueError:
        return line


def cut(lines: pl.DataFrame) -> Iterator[tuple[Format, pl.DataFrame]]:
    """The lines of each format, with a column for each known key, and their `reason`."""
    found: dict[Format, dict[int, dict[str, Any]]] = defaultdict(dict)
    for index, line in enumerate(lines["body"]):
        try:
            # Unless told `escape=json`, nginx writes \x22 for a quote.
            values = _flat(from_json(line.replace("\\\\", r"\u005c").replace(r"\x", r"\\x")))
        except ValueError:
            found[JSON][index] = {"reason": "it is not JSON, or is nested too deeply"}
            continue
        row = {name: _text(values[name]) for name in values.keys() & FIELD_OF.keys()}
        if missing := lacking(row):
            row["reason"] = f"it has no {missing} under a known key"
        # A header that was not sent has no key.
        row.setdefault(NAMES["agent"][-1], "-")
        found[told_by(values, JSON)][index] = row
    for log_format, rows in found.items():
        schema = dict.fromkeys({"reason"}.union(*rows.values()), pl.String)
        named = pl.DataFrame(list(rows.values()), schema)
        yield log_format, lines[list(rows)].drop("reason").hstack(named)


def _flat(record: dict[str, Any], prefix: str = "", depth: int = DEPTH) -> dict[str, Any]:
    values = {}
    for key, value in record.items():
        if not isinstance(value, dict):
            values[plain(prefix + key)] = value
        elif depth > 1:
            values.update(_flat(value, f"{prefix}{key}.", depth - 1))
    return values


def _text(value: Any) -> str:
    if isinstance(value, list):  # a header, which may have come more than once
        return ", ".join(map(str, value))
    return "" if value is None else str(value)
