"""Codes such as action types, statuses and currencies."""

import re

_SEPARATORS = re.compile(r"[\s-]+")


def code(text: str | None) -> str | None:
    """` Page-view ` is `PAGE_VIEW`, and an empty code is None."""
    return _SEPARATORS.sub("_", (text or "").strip().upper()) or None


def valid_ids(text: str | None) -> list[int]:
    """The distinct valid ids in a comma-separated list."""
    entries = (entry.strip().lstrip("0") for entry in (text or "").split(","))
    numbers = {int(e) for e in entries if e.isascii() and e.isdigit() and len(e) <= 19}
    return sorted(number for number in numbers if number < 2**63)
