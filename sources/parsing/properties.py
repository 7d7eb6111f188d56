"""What an action's `properties` text counts as."""

import json

from sources.parsing.masking import masked, printable

MOST_PROPERTIES = 20
LONGEST_NAME = 50
LONGEST_VALUE = 200
#: A longer text has no properties. What the other limits let through always fits.
LONGEST_TEXT = 16_000

# Numbers stay as they are spelled, and NaN is no value.
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None).decode


def parse_properties(text: str | None) -> list[tuple[str, str]]:
    """The first names in sorted order, with their values. Null, empty and nested ones are none."""
    if not text or len(text) > LONGEST_TEXT:
        return []
    try:
        given = _decode(text)
    except (ValueError, RecursionError):
        return []
    found = {}
    for name, value in given.items() if isinstance(given, dict) else ():
        if isinstance(value, bool):
            value = "true" if value else "false"
        if isinstance(value, str) and (value := _cleaned(value, LONGEST_VALUE)):
            found[_cleaned(name, LONGEST_NAME)] = value
    found.pop("", None)
    return sorted(found.items())[:MOST_PROPERTIES]


def _cleaned(text: str, longest: int) -> str:
    return masked(printable(text)).strip()[:longest].rstrip()
