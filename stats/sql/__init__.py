"""Everything that differs between SQLite, MySQL and PostgreSQL."""

from stats.sql.connecting import (
    atomic,
    connection_of,
    dropped_when_frozen,
    threads_see_the_same_rows,
)
from stats.sql.reading import (
    IsOneOf,
    fetch,
    fetch_columns,
    in_parts,
    malformed_figures,
    quick_times,
)
from stats.sql.writing import TooLarge, add, check_money, insert, insert_blobs

__all__ = [
    "IsOneOf",
    "TooLarge",
    "add",
    "atomic",
    "check_money",
    "connection_of",
    "dropped_when_frozen",
    "fetch",
    "fetch_columns",
    "in_parts",
    "insert",
    "insert_blobs",
    "malformed_figures",
    "quick_times",
    "threads_see_the_same_rows",
]
