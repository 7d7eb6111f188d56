"""What an action's `properties` count as, and what is stored of them."""

import json
import math
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from uuid import UUID

from sources.parsing.masking import masked, printable

MOST_PROPERTIES = 20
LONGEST_NAME = 50
LONGEST_VALUE = 200
#: A longer text has no properties. What the other limits let through always fits.
LONGEST_TEXT = 16_000

# Numbers stay as they are spelled, and NaN is no value.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def parse_properties(text: str | None) -> list[tuple[str, str]]:
    """The first names in sorted order, with their values. Null, empty and nested ones are none."""
    return _pairs(decoded(text)) if text and len(text) <= LONGEST_TEXT else []


def stored_properties(given: object) -> str | None:
    """Of a mapping or of its JSON: a text that holds what counts, and nothing else."""
    pairs = _pairs(decoded(given) if isinstance(given, str) else given)
    return _encode(dict(pairs)) if pairs else None


def decoded(text: str) -> object:
    """None if it is no JSON."""
    try:
        return _decode(text)
    except (ValueError, RecursionError):
        return None


def _pairs(given: object) -> list[tuple[str, str]]:
    found = {}
    for name, value in given.items() if isinstance(given, Mapping) else ():
        if text := _cleaned(_as_text(value), LONGEST_VALUE):
            found[_cleaned(_as_text(name), LONGEST_NAME)] = text
    found.pop("", None)
    return sorted(found.items())[:MOST_PROPERTIES]


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return str(value) if math.isfinite(value) else ""
    return str(value) if isinstance(value, str | int | Decimal | UUID | date) else ""


def _cleaned(text: str, longest: int) -> str:
    return masked(printable(text)).strip()[:longest].rstrip()
