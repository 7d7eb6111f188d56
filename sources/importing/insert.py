"""Inserting a frame into a history table, by each database's fastest way that needs no set-up."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import polars as pl
from django.db.models import QuerySet
from pyroaring import BitMap64

from sources.database import connection_of
from sources.models import History, own_fields

STATEMENT_BYTES = 1_000_000  # well under the smallest usual max_allowed_packet
SQLITE_PARAMETERS = 2_000
NUMBERS_BYTES = 100  # a row's share of a statement besides its texts


def insert(model: type[History], rows: pl.DataFrame, import_id: int) -> BitMap64:
    """Takes the frame's columns that the table has. Returns the ids, which ascend as the rows."""
    names = [field.name for field in own_fields(model) if field.name in rows.columns]
    rows = rows.with_columns(import_id=pl.lit(import_id)).select(
        "import_id", *(name for name in names if rows[name].null_count() < rows.height)
    )
    if rows.is_empty():
        return BitMap64()
    connection, now = connection_of(model), datetime.now(UTC)
    if "created_at" in rows.columns:
        rows = rows.with_columns(pl.col("created_at").fill_null(now))
    elif connection.vendor == "sqlite":  # its own clock is slow
        rows = rows.with_columns(created_at=pl.lit(connection.ops.adapt_datetimefield_value(now)))
    quote = connection.ops.quote_name
    table = quote(model._meta.db_table)
    target = f"{table} ({', '.join(map(quote, rows.columns))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        highest = f"SELECT MAX(id) FROM {table}"
        cursor.execute(highest)
        before = cursor.fetchone()[0] or 0
        WRITERS[connection.vendor](cursor.cursor, target, rows)
        if connection.vendor == "postgresql":  # an explicit high id does not move its sequence
            cursor.execute("SELECT currval(pg_get_serial_sequence(%s, 'id'))", [table])
        else:
            cursor.execute(highest)
        (last,) = cursor.fetchone()
    # Where ids only ever rise, a step of just this size leaves no room for another's row.
    if connection.vendor != "postgresql" and last - before == rows.height:
        return BitMap64(range(before + 1, last + 1))
    return _newest_ids(model._default_manager.filter(import_id=import_id), rows.height, last)


def _newest_ids(own: QuerySet, count: int, last: int) -> BitMap64:
    """Other writers' rows may lie between them. `import_id` has no index, so the range grows."""
    width = count
    while (
        found := own.filter(pk__range=(last - width + 1, last))
    ).count() < count and width < last:
        width *= 4
    if width == count:
        return BitMap64(range(last - count + 1, last + 1))
    return BitMap64(sorted(found.values_list("pk", flat=True))[-count:])


def _times_as_text(rows: pl.DataFrame) -> pl.DataFrame:
    """As Django writes them, so that SQLite, which compares the text, agrees with it."""
    times = pl.selectors.datetime().dt.replace_time_zone(None)
    return rows.with_columns(times.cast(pl.String).str.strip_suffix(".000000"))


def _sqlite(cursor: Any, target: str, rows: pl.DataFrame) -> None:
    """`executemany` would wait for Python's lock once for each row.

    Binding is half of the work, so a value that all rows share is bound once a statement.
    """
    rows = _times_as_text(rows).with_columns(pl.selectors.decimal().cast(pl.String))
    varies = rows.select(pl.all().ne_missing(pl.all().first()).any()).row(0, named=True)
    listed = [name for name in varies if varies[name]] or rows.columns
    shared = [rows[name][0] for name in varies if name not in listed]
    picked = ",".join(f"column{listed.index(n) + 1}" if n in listed else "?" for n in varies)
    width = len(listed)
    values: list[Any] = [None] * (rows.height * width)
    for place, name in enumerate(listed):
        values[place::width] = rows[name].to_list()
    places, step = f"({','.join('?' * width)})", SQLITE_PARAMETERS // width * width
    for start in range(0, len(values), step):
        part = values[start : start + step]
        table = ",".join([places] * (len(part) // width))
        cursor.execute(f"INSERT INTO {target} SELECT {picked} FROM (VALUES {table})", shared + part)


def _postgresql(cursor: Any, target: str, rows: pl.DataFrame) -> None:
    with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
        copy.write(rows.write_csv(include_header=False, quote_style="non_numeric"))


def _mysql(cursor: Any, target: str, rows: pl.DataFrame) -> None:
    """The driver's executemany escapes value by value, which takes longer than the server does.

    CSV in single quotes is a list of SQL literals, but for the backslash. The driver knows how
    that is written in the session's SQL mode.
    """
    backslash = cursor.connection.escape_string(b"\\").decode()
    texts = pl.selectors.string()
    rows = _times_as_text(rows.with_columns(texts.str.replace_all("\\", backslash, literal=True)))
    size = pl.sum_horizontal(NUMBERS_BYTES, texts.str.len_bytes()).cum_sum()
    for _, part in rows.group_by(statement=size // STATEMENT_BYTES, maintain_order=True):
        values = part.write_csv(
            include_header=False,
            quote_char="'",
            quote_style="non_numeric",
            null_value="NULL",
            line_terminator="),(",
        )
        cursor.execute(f"INSERT INTO {target} VALUES ({values.removesuffix(',(')}")


WRITERS: dict[str, Callable[[Any, str, pl.DataFrame], None]] = {
    "sqlite": _sqlite,
    "postgresql": _postgresql,
    "mysql": _mysql,
}
