"""The oldest version of each database on which Daytally's SQL works."""

from contextlib import suppress
from typing import Any

from django.apps import apps
from django.core.checks import CheckMessage, Error
from django.db import NotSupportedError, connections, router
from django.db.backends.base.base import BaseDatabaseWrapper

_OLDEST = {
    "SQLite": (3, 32),  # iif(), and more than 999 parameters in a statement
    "MySQL": (8, 0, 24),  # before it, a table with DEFAULT (UTC_TIMESTAMP(6)) cannot be altered
    "MariaDB": (10, 5),  # Django's own limit
    "PostgreSQL": (14,),  # Django's own limit
}


def check_database_versions(databases: Any = None, **_options: Any) -> list[CheckMessage]:
    """A server is asked only by a command that names it, as `migrate` does."""
    return [
        Error(problem, id="daytally.E105")
        for connection in connections.all()
        if connection.vendor == "sqlite" or connection.alias in (databases or ())
        if (problem := version_problem(connection))
    ]


def version_problem(connection: BaseDatabaseWrapper) -> str | None:
    """None too for a database that holds only a host project's tables."""
    own = (model for model in apps.get_models() if model._meta.app_label.startswith("daytally_"))
    if connection.alias not in map(router.db_for_write, own):
        return None
    if connection.vendor != "sqlite":
        with suppress(NotSupportedError):  # Django would ask for its own, lower limit
            connection.ensure_connection()
    product, found = connection.display_name, connection.get_database_version()
    if found >= _OLDEST.get(product, ()):
        return None
    cure = (
        "Use a Python with a newer SQLite, or a database server"
        if connection.vendor == "sqlite"
        else "Upgrade the server"
    )
    return (
        f"Daytally needs {product} {_dotted(_OLDEST[product])} or newer, "
        f"and this is {_dotted(found)}. {cure}."
    )


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
