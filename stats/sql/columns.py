"""Column types that hold the same values on every database."""

from decimal import Decimal
from typing import Any

from django.db import migrations, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.ddl_references import Statement, Table
from django.db.models.functions import Now

from stats.sql.connecting import is_mariadb

MYSQL_UTC_NOW = "UTC_TIMESTAMP(6)"
SQLITE_DIGITS = 15  # the significant digits that its floats keep


class KeyField(models.CharField):
    """Part of a key: any Unicode, compared byte for byte, trailing spaces included."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        column = f"varchar({self.max_length})"
        if connection.vendor == "postgresql":
            return f'{column} COLLATE "C"'
        return _exact_on_mysql(column, connection) if connection.vendor == "mysql" else column


class ExactTextField(models.TextField):
    """Any Unicode, compared byte for byte, whatever the database's default collation."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        column = f"varchar({self.max_length})" if self.max_length else "mediumtext"
        return _exact_on_mysql(column, connection) if connection.vendor == "mysql" else "text"


def _exact_on_mysql(column: str, connection: BaseDatabaseWrapper) -> str:
    collation = "utf8mb4_nopad_bin" if is_mariadb(connection) else "utf8mb4_0900_bin"
    return f"{column} CHARACTER SET utf8mb4 COLLATE {collation}"


class AmountField(models.DecimalField):
    """Money. SQLite gets a column without affinity, since a numeric one rounds on INSERT."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        if connection.vendor == "sqlite":
            return "blob"
        return f"numeric({self.max_digits}, {self.decimal_places})"

    def get_internal_type(self) -> str:
        return "AmountField"

    def from_db_value(self, value: object, *_context: object) -> Decimal | None:
        return None if value is None else Decimal(str(value))


class UtcNow(Now):
    """MySQL's own `CURRENT_TIMESTAMP` follows the connection's time zone."""

    def as_mysql(self, *_context: object) -> tuple[str, list[Any]]:
        return MYSQL_UTC_NOW, []


class TextKeyIndex(models.Index):
    """An equality index on one text column, that refuses no value for its length."""

    def create_sql(self, model: Any, schema_editor: Any, using: str = "", **kwargs: Any) -> Any:
        quote = schema_editor.quote_name
        shape = {"mysql": "({}(48))", "postgresql": "USING hash ({})"}
        columns = shape.get(schema_editor.connection.vendor, "({})").format(quote(self.fields[0]))
        # SQLite alters a table by copying it under another name, which a `Table` follows.
        table = Table(model._meta.db_table, quote)
        return Statement(f"CREATE INDEX {quote(self.name)} ON %(table)s {columns}", table=table)


class ClusteredModel(migrations.CreateModel):
    """Creates a table that is stored in key order on SQLite too, as it is on MySQL."""

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        plain = schema_editor.sql_create_table
        if schema_editor.connection.vendor == "sqlite":
            schema_editor.sql_create_table = f"{plain} WITHOUT ROWID"
        super().database_forwards(app_label, schema_editor, *states)
        schema_editor.sql_create_table = plain
