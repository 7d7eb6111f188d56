from decimal import Decimal

from django.db import connection
from hypothesis import strategies as st

AWKWARD = [
    *["", " ", "NULL", "7", "007", "1e3", "a", "A", "😀", "\x1a", "\r\n", "\n\\.\n"],
    *["'", '"', "\\", "\\N", "\\'", "%", "%s", "%%", "?", ",", "),("],
]
INTEGERS = st.integers(-(2**63), 2**63 - 1)


def texts(*, has_nul=connection.vendor != "postgresql"):
    """PostgreSQL cannot hold a NUL."""
    letters = st.characters(codec="utf-8", min_codepoint=1)
    pieces = st.sampled_from(AWKWARD + ["\0"] * has_nul) | letters
    return st.lists(pieces, max_size=6).map("".join)


def amounts(digits):
    return st.integers(1 - 10**digits, 10**digits - 1).map(lambda n: Decimal(n).scaleb(-4))
