"""Keeping mail addresses and control characters out of what visitors type."""

import re

MASKED_ADDRESS = "[email]"
_START = r"(?<![\w.%+'-])"
# Also one that was encoded twice. `logo@2x.png` and `react@18.2.0` are none.
_ADDRESS = r"[\w.%+'-]+(?:@|%40)(?!\dx\.)(?:[\w-]+\.)+(?:xn--[\w-]+|[^\W\d_]{2,})"
_ONE_ADDRESS = re.compile(_START + _ADDRESS)
_JOINED_ADDRESSES = re.compile(f"{_START}(?:{_ADDRESS})+")
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029]")
_HALF_OF_A_PAIR = re.compile("[\ud800-\udfff]")


def masked_path(text: str) -> str:
    return _ONE_ADDRESS.sub(MASKED_ADDRESS, text) if "@" in text or "%40" in text else text


def masked(text: str) -> str:
    """Masking again changes nothing, so a text may be masked both when stored and when counted."""
    return _JOINED_ADDRESSES.sub(MASKED_ADDRESS, text) if "@" in text or "%40" in text else text


def printable(text: str) -> str:
    """With a space for each control character."""
    return text if text.isprintable() else _HALF_OF_A_PAIR.sub("\ufffd", _CONTROL.sub(" ", text))
