import pytest
from django.db import connection


@pytest.fixture(params=["", "NO_BACKSLASH_ESCAPES", "ANSI_QUOTES"])
def sql_mode(request, db):
    """Each of the modes that change what a MySQL literal means."""
    if connection.vendor != "mysql":
        if request.param:
            pytest.skip("only MySQL has this mode")
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SET @mode = @@sql_mode, sql_mode = %s", [request.param])
        yield
        cursor.execute("SET sql_mode = @mode")
