from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error, connections, router
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Model

IDLE_TRANSACTION_SECONDS = 10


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
