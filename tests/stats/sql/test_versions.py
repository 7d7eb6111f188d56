"""No old database is at hand, so a real one is made to give an older number."""

import sys

import pytest

from tests import servers

pytestmark = pytest.mark.any_database


def start(node, command, preparation=""):
    program = f"{preparation}\nfrom config.cli import main; main()"
    return node.attempt([sys.executable, "-c", program, *command.split()])


def as_sqlite(*version):
    return f"import sqlite3; sqlite3.dbapi2.sqlite_version_info = {version}"


@pytest.mark.parametrize("command", ["migrate", "serve", "appender run"])
def test_a_sqlite_without_iif_is_refused(new_node, command):
    result = start(new_node, command, as_sqlite(3, 31, 1))
    assert result.returncode == 1
    assert "needs SQLite 3.32 or newer, and this is 3.31.1" in result.stderr


def test_the_oldest_sqlite_counts_without_returning_or_drop_column(new_node):
    (new_node.folder / "views.csv").write_text("issue_date,action_type\n2025-01-05,PAGE_VIEW\n")
    for command in (
        "migrate",
        "import_history actions views.csv",
        "appender start --all",
        "appender run",
    ):
        result = start(new_node, command, as_sqlite(3, 32, 0))
        assert result.returncode == 0, result.stderr
    assert [row["value"] for row in new_node.report("page_view", "--by", "type")] == [1]


@pytest.mark.parametrize(
    ("version", "needed"),
    [("8.0.23", "MySQL 8.0.24"), ("5.7.44", "MySQL 8.0.24"), ("10.4.34-MariaDB", "MariaDB 10.5")],
)
def test_an_old_server_is_refused_before_any_table_is_made(new_node, version, needed):
    with servers.MariaDB(f"--version={version}") as server:
        database = server.new_database()
        new_node.env["DATABASE_URL"] = database.url
        for command in ("migrate", "serve"):
            result = start(new_node, command)
            assert result.returncode == 1
            assert f"needs {needed} or newer, and this is {version[:6]}" in result.stderr
        assert database.query("SHOW TABLES") == []
