"""Column types of the statistic tables."""

from typing import Any

from django.db import migrations, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.functions import Now


class KeyField(models.CharField):
    """Part of a key: any Unicode, compared byte for byte, trailing spaces included."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        column = f"varchar({self.max_length})"
        if connection.vendor == "postgresql":
            return f'{column} COLLATE "C"'
        if connection.vendor == "mysql":
            is_mariadb = getattr(connection, "mysql_is_mariadb", False)
            collation = "utf8mb4_nopad_bin" if is_mariadb else "utf8mb4_0900_bin"
            return f"{column} CHARACTER SET utf8mb4 COLLATE {collation}"
        return column


class UtcNow(Now):
    """MySQL's own `CURRENT_TIMESTAMP` follows the connection's time zone."""

    def as_mysql(self, *_context: object) -> tuple[str, list[Any]]:
        return "UTC_TIMESTAMP(6)", []


class ClusteredModel(migrations.CreateModel):
    """Creates a table that is stored in key order on SQLite too, as it is on MySQL."""

    def database_forwards(self, app_label: str, schema_editor: Any, *states: Any) -> None:
        plain = schema_editor.sql_create_table
        if schema_editor.connection.vendor == "sqlite":
            schema_editor.sql_create_table = f"{plain} WITHOUT ROWID"
        super().database_forwards(app_label, schema_editor, *states)
        schema_editor.sql_create_table = plain
