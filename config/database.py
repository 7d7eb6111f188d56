"""Turns DATABASE_URL into Django's settings for one database.

This knows the vendors outside `stats.sql`, because it runs before Django is set up.
"""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

from config.environment import unknown_parameter
from config.mysql_tls import with_tls

_ENGINES = {
    "sqlite": "sqlite3",
    "mysql": "mysql",
    "mariadb": "mysql",
    "postgres": "postgresql",
    "postgresql": "postgresql",
}
_OPTIONS: dict[str, dict[str, Any]] = {
    "sqlite3": {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL",
    },
    "mysql": {"charset": "utf8mb4", "connect_timeout": 5},
    "postgresql": {"connect_timeout": 5},
}
# These drivers crash on any other parameter, or on text for a number. PostgreSQL's says so itself.
_PARAMETERS = {
    "sqlite3": ["timeout", "init_command", "transaction_mode"],
    "mysql": [
        *["host", "port", "unix_socket", "user", "password", "auth_plugin", "compress"],
        *["read_default_file", "read_default_group", "server_public_key_path", "local_infile"],
        *["connect_timeout", "read_timeout", "write_timeout"],
        *["charset", "collation", "init_command", "isolation_level", "sql_mode"],
        *["ssl", "ssl_mode", "ssl_ca", "ssl_cert", "ssl_key"],
    ],
}
_NUMERIC = re.compile(".*timeout|port|compress|local_infile")
_DRIVERS = {
    "mysql": (
        "MySQLdb",
        'pip install ".[mysql]", or pip install mysqlclient '
        "(on Debian, first apt-get install gcc pkg-config libmariadb-dev)",
    ),
    "postgresql": ("psycopg", 'pip install ".[postgres]", or pip install "psycopg[binary]"'),
}
# The URL itself is never repeated: it holds a password.
_MALFORMED = (
    "DATABASE_URL must look like mysql://USER:PASSWORD@HOST:3306/NAME, "
    "postgres://USER:PASSWORD@HOST:5432/NAME or sqlite:////absolute/path.sqlite3. "
    "Percent-encode any of / ? # % in the password."
)


def database_settings(url: str, data_folder: Path) -> dict[str, Any]:
    database = _parse(url) if url else _sqlite_file(data_folder / "daytally.sqlite3")
    engine = database["ENGINE"]
    _require_driver(engine)
    if engine == "mysql":
        database = with_tls(database)
    if engine in _PARAMETERS:
        _check_parameters(database.get("OPTIONS", {}), _PARAMETERS[engine])
    return {
        "CONN_MAX_AGE": 600,
        "CONN_HEALTH_CHECKS": True,
        # Such a cursor outlives its transaction, and PgBouncer would hand it to another client.
        "DISABLE_SERVER_SIDE_CURSORS": True,
        **database,
        "ENGINE": f"django.db.backends.{engine}",
        "OPTIONS": _OPTIONS[engine] | database.get("OPTIONS", {}),
    }


def _parse(url: str) -> dict[str, Any]:
    scheme, _, rest = url.partition("://")
    engine = _ENGINES.get(scheme.lower())
    shape = r"/[^:].*" if engine == "sqlite3" else r"[^/?#]*/[^?#@]+(\?.*)?"
    if engine is None or not re.fullmatch(shape, rest):
        raise ImproperlyConfigured(_MALFORMED)
    try:
        database: dict[str, Any] = environ.Env.db_url_config(url, engine)
    except ValueError:
        raise ImproperlyConfigured(_MALFORMED) from None
    if engine == "sqlite3":
        return database | _sqlite_file(Path(database["NAME"]))
    return database | {"ENGINE": engine}


def _check_parameters(given: dict[str, Any], known: list[str]) -> None:
    for name, value in given.items():
        if name not in known:
            raise unknown_parameter("DATABASE_URL", name, known)
        if _NUMERIC.fullmatch(name) and not isinstance(value, int):
            raise ImproperlyConfigured(f"{name} in DATABASE_URL takes a whole number.")


def _sqlite_file(path: Path) -> dict[str, Any]:
    return {"ENGINE": "sqlite3", "NAME": str(path.expanduser().resolve())}


def _require_driver(engine: str) -> None:
    if engine not in _DRIVERS:
        return
    module, cure = _DRIVERS[engine]
    try:
        import_module(module)
    except ImportError:
        raise ImproperlyConfigured(
            f"DATABASE_URL names a {engine} database, but its driver is missing. Run: {cure}."
        ) from None
