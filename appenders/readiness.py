"""Says what keeps the databases from being used, and what to do about it."""

from pathlib import Path

from django.apps import apps
from django.db import Error, connections, router
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor


def database_problem() -> str | None:
    aliases = sorted({router.db_for_write(model) for model in apps.get_models()})
    return next(filter(None, (_problem(connections[alias]) for alias in aliases)), None)


def one_line(error: BaseException) -> str:
    return " ".join(str(error.args[-1] if error.args else error).split()).rstrip(".")


def _problem(connection: BaseDatabaseWrapper) -> str | None:
    name, host = connection.settings_dict["NAME"], connection.settings_dict["HOST"]
    place = f"{name} on {host}" if host else name
    try:
        connection.close()
        executor = MigrationExecutor(connection)
        is_behind = executor.migration_plan(executor.loader.graph.leaf_nodes())
        connection.close()  # the caller may fork next
    except Error as error:
        needs = (
            "its folder exists and may be written"
            if connection.vendor == "sqlite"
            else "the server is running and the database exists"
        )
        return (
            f"Cannot open the database {place}: {one_line(error)}. "
            f"Check DATABASE_URL, and that {needs}."
        )
    if not is_behind:
        return None
    program = "python manage.py" if Path("manage.py").exists() else "daytally"
    which = "" if connection.alias == "default" else f" --database {connection.alias}"
    return f"The database {place} lacks tables or is out of date. Run: {program} migrate{which}"
