"""Everything that differs between SQLite, MySQL and PostgreSQL."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from decimal import Decimal
from operator import methodcaller
from typing import Any

import polars as pl
from django.db import DataError, Error, IntegrityError, OperationalError, connections, router
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import F, Field, Lookup, Model
from django.db.models.expressions import RawSQL

SQLITE_DIGITS = 15
IDLE_TRANSACTION_SECONDS = 10
# With the longest keys, a statement stays under MySQL's default packet limit.
_STATEMENT_ROWS = 5_000
_MYSQL_DATETIME = 12


class TooLarge(DataError):
    """A figure does not fit its column."""


def connection_of(model: type[Model]) -> BaseDatabaseWrapper:
    """The model's primary database: a replica would hide rows and marks."""
    return connections[router.db_for_write(model)]


@contextmanager
def dropped_when_frozen(connection: BaseDatabaseWrapper) -> Iterator[None]:
    """Has the server end the connection if this process freezes while it holds row locks."""
    if connection.vendor == "sqlite" or connection.in_atomic_block:
        yield
        return
    if connection.vendor == "postgresql":
        setting, limit = "idle_in_transaction_session_timeout", IDLE_TRANSACTION_SECONDS * 1000
    elif getattr(connection, "mysql_is_mariadb", False):
        setting, limit = "idle_transaction_timeout", IDLE_TRANSACTION_SECONDS
    else:
        setting, limit = "wait_timeout", IDLE_TRANSACTION_SECONDS
    with connection.cursor() as cursor:
        cursor.execute(f"SET {setting} = {limit}")
    try:
        yield
    finally:
        with suppress(Error), connection.cursor() as cursor:  # a lost connection took it along
            cursor.execute(f"SET {setting} = DEFAULT")


def as_primitive(field: Field, connection: BaseDatabaseWrapper) -> RawSQL:
    """The column as text, or a server's time as microseconds: drivers build objects slowly."""
    column, kind = _column(field, connection), field.get_internal_type()
    if connection.vendor == "mysql" and kind == "DateTimeField":
        return RawSQL(f"TIMESTAMPDIFF(MICROSECOND, TIMESTAMP '1970-01-01 00:00:00', {column})", [])
    if connection.vendor == "mysql":
        return RawSQL(f"CAST({column} AS CHAR)", [])
    if connection.vendor == "postgresql" and kind == "DateTimeField":
        microseconds = f"(date_part('epoch', {column}) * 1e6)::bigint"
        return RawSQL(
            f"CASE WHEN {column} BETWEEN '0001-01-01' AND '9999-12-31' THEN {microseconds} END", []
        )
    if connection.vendor == "sqlite" and kind == "DecimalField":
        return RawSQL(
            f"iif({column}, printf('%%!.{SQLITE_DIGITS}g', {column}), {column} || '')", []
        )
    if connection.vendor == "sqlite" and kind == "AmountField":
        # A float keeps all its digits, so that too many of them are noticed. From 1e14 on,
        # its fraction was lost before it was stored.
        return RawSQL(
            f"CASE WHEN typeof({column}) != 'real' THEN CAST({column} AS TEXT) "
            f"WHEN abs({column}) >= 1e14 THEN NULL "
            f"WHEN CAST(CAST({column} AS TEXT) AS REAL) = {column} THEN CAST({column} AS TEXT) "
            f"ELSE printf('%%!.17g', {column}) END",
            [],
        )
    return RawSQL(f"CAST({column} AS TEXT)", [])


@contextmanager
def quick_times(connection: BaseDatabaseWrapper) -> Iterator[None]:
    """Swaps mysqlclient's parser of times, which is written in Python, for the built-in one."""

    def parse(text: str) -> datetime | None:
        try:
            return datetime.fromisoformat(text)
        except ValueError:  # MariaDB accepts 0000-00-00
            return None

    connection.ensure_connection()
    if (usual := getattr(connection.connection, "converter", None)) is None:
        yield
        return
    connection.connection.converter = usual | {_MYSQL_DATETIME: parse}
    try:
        yield
    finally:
        connection.connection.converter = usual


class IsOneOf(Lookup):
    """`field IN values`, without the ORM's cost for each of many thousand values.

    It must be a lookup: Django writes any other condition as `(...) = 1`, which hides the index.
    """

    prepare_rhs = False

    def __init__(self, field: str, values: pl.Series) -> None:
        super().__init__(F(field), None)
        self._values = values

    def as_sql(self, compiler: Any, connection: BaseDatabaseWrapper) -> tuple[str, Any]:
        column, values = compiler.compile(self.lhs)[0], self._values
        if connection.vendor == "mysql":
            listed = values.to_frame("value").select(_literal("value", values.dtype).str.join(","))
            return f"{column} IN ({listed.item() or 'NULL'})", []
        plain = (values if values.dtype.is_integer() else values.cast(pl.String)).to_list()
        if connection.vendor == "postgresql":
            return f"{column} = ANY(%s)", [plain]
        return f"{column} IN (SELECT value FROM json_each(%s))", [json.dumps(plain)]


def fetch(connection: BaseDatabaseWrapper, sql: str, params: Sequence[Any]) -> Sequence[Any]:
    with connection.cursor() as cursor, _any_bytes_as_text(connection):
        cursor.execute(sql, params)
        return cursor.fetchall()  # type: ignore[no-any-return]


@contextmanager
def _any_bytes_as_text(connection: BaseDatabaseWrapper) -> Iterator[None]:
    """SQLite stores any bytes as text, and one such row must not block those behind it."""
    if connection.vendor != "sqlite":
        yield
        return
    connection.connection.text_factory = methodcaller("decode", "utf-8", "replace")
    try:
        yield
    finally:
        connection.connection.text_factory = str


def insert(model: type[Model], rows: pl.DataFrame, on_conflict: str = "") -> None:
    connection = connection_of(model)
    table = model._meta.db_table
    columns = ", ".join(rows.columns)
    head = f"INSERT INTO {table} ({columns})"
    rows = rows.cast({pl.Date: pl.String, pl.Decimal: pl.String})
    with connection.cursor() as cursor:
        for part in rows.iter_slices(_STATEMENT_ROWS):
            if connection.vendor == "mysql":
                cursor.execute(f"{head} VALUES {_tuples(part)} {on_conflict}")
            elif connection.vendor == "postgresql":
                source = f"SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)"
                cursor.execute(f"{head} {source} {on_conflict}", [part.write_json()])
            else:
                places = ", ".join(["%s"] * part.width)
                cursor.executemany(f"{head} VALUES ({places}) {on_conflict}", part.rows())


def insert_blobs(rows: Sequence[Model]) -> None:
    """Saves new rows that have a `packed` column, in statements that fit MySQL's packet limit."""
    if rows:
        largest = max(len(row.packed) for row in rows)  # type: ignore[attr-defined]
        type(rows[0])._default_manager.bulk_create(rows, batch_size=2**22 // largest + 1)


def add(model: type[Model], rows: pl.DataFrame) -> None:
    """Adds each row's values to those stored under its key, in one atomic upsert."""
    connection = connection_of(model)
    keys = [field.column for field in model._meta.pk_fields]
    changes = [
        f"{name} = {_sum(connection, model._meta.db_table, name, dtype)}"
        for name, dtype in rows.schema.items()
        if name not in keys
    ]
    if hasattr(model, "updated_at"):
        now = "UTC_TIMESTAMP(6)" if connection.vendor == "mysql" else "excluded.updated_at"
        changes.append(f"updated_at = {now}")
    if connection.vendor != "mysql":
        clause = f"ON CONFLICT ({', '.join(keys)}) DO UPDATE SET"
    elif getattr(connection, "mysql_is_mariadb", False):
        clause = "ON DUPLICATE KEY UPDATE"
    else:
        clause = "AS excluded ON DUPLICATE KEY UPDATE"
    with _refusing_overflow(connection):
        rows = rows.cast({pl.Int128: pl.Int64}).sort(keys)
        insert(model, rows, f"{clause} {', '.join(changes)}")


def check_money(connection: BaseDatabaseWrapper, amounts: pl.Series) -> None:
    """Refuses amounts that SQLite would round."""
    if connection.vendor == "sqlite":
        for amount in amounts.filter(amounts.abs() >= 10 ** (SQLITE_DIGITS - 4)):
            _exact_float(amount)


def _exact_float(amount: Decimal) -> float:
    if abs(amount) >= 10**20:
        raise TooLarge(f"The amount {amount:f} has more than 20 digits before the point.")
    if len(f"{abs(amount):f}".replace(".", "").strip("0")) > SQLITE_DIGITS:
        raise TooLarge(
            f"The amount {amount:f} has more than the {SQLITE_DIGITS} significant digits that "
            "SQLite keeps exactly. MySQL, MariaDB and PostgreSQL can hold it."
        )
    return float(amount)


@contextmanager
def _refusing_overflow(connection: BaseDatabaseWrapper) -> Iterator[None]:
    refusals: list[TooLarge] = []

    def exact_sum(stored: float, added: float, is_money: bool) -> float:
        try:
            if is_money:
                return _exact_float(
                    sum((Decimal(f"{n:.{SQLITE_DIGITS}g}") for n in (stored, added)), Decimal())
                )
            raise TooLarge("A total would pass the largest 64-bit value.")
        except TooLarge as refusal:
            refusals.append(refusal)  # SQLite reports only that the function raised
            raise

    if connection.vendor == "sqlite":
        connection.ensure_connection()
        connection.connection.create_function("daytally_sum", 3, exact_sum)
    try:
        yield
    except OperationalError:
        if refusals:
            raise refusals[0] from None
        raise
    except (DataError, IntegrityError, pl.exceptions.InvalidOperationError) as error:
        raise TooLarge(f"A total would not fit its column: {error}") from error


def _sum(connection: BaseDatabaseWrapper, table: str, name: str, dtype: pl.DataType) -> str:
    stored, added = f"{table}.{name}", _incoming(connection, name)
    if connection.vendor != "sqlite":
        return f"{stored} + {added}"
    # SQLite adds in floating point once a sum has a fraction or passes 64 bits.
    is_exact = f"{added} = 0" if dtype.is_decimal() else f"typeof({stored} + {added}) = 'integer'"
    return (
        f"CASE WHEN {is_exact} THEN {stored} + {added} "
        f"ELSE daytally_sum({stored}, {added}, {dtype.is_decimal()}) END"
    )


def _incoming(connection: BaseDatabaseWrapper, name: str) -> str:
    is_mariadb = getattr(connection, "mysql_is_mariadb", False)
    return f"VALUES({name})" if is_mariadb else f"excluded.{name}"


def _column(field: Field, connection: BaseDatabaseWrapper) -> str:
    quote = connection.ops.quote_name
    return f"{quote(field.model._meta.db_table)}.{quote(str(field.column))}"


def _literal(name: str, dtype: pl.DataType) -> pl.Expr:
    """A MySQL literal. Text is spelled in hex, so that no character in it can mean anything."""
    if dtype.is_integer():
        return pl.col(name).cast(pl.String).fill_null("NULL")
    text = pl.col(name).cast(pl.String).str.encode("hex")
    return pl.format("_utf8mb4 x'{}'", text).fill_null("NULL")


def _tuples(rows: pl.DataFrame) -> str:
    literals = [_literal(name, dtype) for name, dtype in rows.schema.items()]
    return f"({rows.select(pl.concat_str(literals, separator=',').str.join('),(')).item()})"
