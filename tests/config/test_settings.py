import json
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import environ
import pytest
from django.core.exceptions import ImproperlyConfigured
from hypothesis import given
from hypothesis import strategies as st

from config.data_folder import kept_secret_key
from config.database import database_settings
from config.env_file import load_env_file
from tests.programs import require_module

pytestmark = pytest.mark.any_database


def settings_of(node, *names, **environment):
    values = ", ".join(f"settings.{name}" for name in names)
    program = f"import json; from config import settings; print(json.dumps([{values}]))"
    return json.loads(node.check([sys.executable, "-c", program], **environment))


def test_the_defaults_are_safe(new_node):
    debug, hosts, retention, key = settings_of(
        new_node, "DEBUG", "ALLOWED_HOSTS", "DAYTALLY_RETENTION_DAYS", "SECRET_KEY"
    )
    assert (debug, hosts, retention) == (False, ["localhost", "127.0.0.1", "[::1]"], None)
    assert settings_of(new_node, "SECRET_KEY") == [key]
    assert settings_of(new_node, "SECRET_KEY", DAYTALLY_DATA_DIR="elsewhere") != [key]


def test_the_production_set_up_passes_the_deployment_checks(new_node):
    production = {"DAYTALLY_HTTPS": "true", "ALLOWED_HOSTS": "stats.example"}
    assert "no issues" in new_node.run("check", "--deploy", "--fail-level=WARNING", **production)


def test_an_env_file_as_people_write_it_is_read_and_the_environment_wins(new_node):
    lines = [
        "TIME_ZONE = Asia/Ho_Chi_Minh  # where the shop is",
        "export DAYTALLY_PRIMARY=False ",
        'DAYTALLY_DOMAINS="shop.example, blog.example,"',
        "DAYTALLY_CURRENCIES=1:vnd, 2:USD",
        "SECRET_KEY=$a#b${c}",
        "DAYTALLY_BATCH_SIZE=",
        "DAYTALLY_RETENTION_DAYS=30",
    ]
    (new_node.folder / ".env").write_text("\r\n".join(lines), encoding="utf-8-sig")
    expected = {
        "TIME_ZONE": "Asia/Ho_Chi_Minh",
        "DAYTALLY_PRIMARY": False,
        "DAYTALLY_DOMAINS": ["shop.example", "blog.example"],
        "DAYTALLY_CURRENCIES": {"1": "VND", "2": "USD"},
        "SECRET_KEY": "$a#b${c}",
        "DAYTALLY_BATCH_SIZE": None,
        "DAYTALLY_RETENTION_DAYS": 90,
    }
    assert settings_of(new_node, *expected, DAYTALLY_RETENTION_DAYS="90") == [*expected.values()]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("a#b #c", "a#b"),
        ("'a #b' # c", "a #b"),
        ('"$a #b"# "c"', "$a #b"),
        ("it's", "it's"),
        ("""'"a"'""", '"a"'),
        (r"a\\b\c", r"a\\b\c"),
        (r'"a\\b\c\""', 'a\\b\\c"'),
        (r"'a\'b\c'", r"a'b\c"),
        ('"a,\nb"', "a, b"),
        (" # none yet", ""),
    ],
)
def test_a_value_in_an_env_file_arrives_whole(tmp_path, monkeypatch, caplog, written, value):
    monkeypatch.setattr(environ.Env, "ENVIRON", found := {})
    (tmp_path / ".env").write_text(f"  # it's a note\n\n  KEY={written}\nNEXT='1'")
    load_env_file(tmp_path / ".env")
    assert (found, caplog.text) == ({"KEY": value, "NEXT": "1"}, "")


@pytest.mark.parametrize("line", ["KEY: hunter2", 'KEY="hunter2'])
def test_a_broken_line_is_named_by_its_number_alone(tmp_path, caplog, line):
    (tmp_path / ".env").write_text(f"\n{line}\n")
    load_env_file(tmp_path / ".env")
    assert "number 2 " in caplog.text
    assert "hunter2" not in caplog.text


def test_a_folder_named_like_an_env_file_is_passed_over(tmp_path):
    load_env_file(tmp_path)


def test_those_who_start_together_get_one_private_secret_key(tmp_path):
    with ThreadPoolExecutor(16) as pool:
        (key,) = set(pool.map(kept_secret_key, [tmp_path] * 16))
    (path,) = tmp_path.iterdir()
    assert len(key) >= 50
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@given(password=st.text(st.characters(exclude_categories=["Cs"]), min_size=1))
def test_any_percent_encoded_password_arrives_whole(password):
    require_module("MySQLdb")
    url = f"mysql://shop:{quote(password, safe='')}@db:3307/stats"
    database = database_settings(url, Path())
    assert (database["PASSWORD"], database["HOST"], database["PORT"]) == (password, "db", 3307)
    assert database["OPTIONS"]["charset"] == "utf8mb4"


@given(
    name=st.sampled_from(["ssl-mode", "ssl_mode", "sslmode", "sslMode", "SSL-MODE"]),
    spelling=st.sampled_from(
        [
            ("required", "REQUIRED"),
            ("require", "REQUIRED"),
            ("verify-ca", "VERIFY_CA"),
            ("VERIFY_IDENTITY", "VERIFY_IDENTITY"),
            ("verify-full", "VERIFY_IDENTITY"),
        ]
    ),
    laxer=st.sampled_from(["", "ssl=true&", "ssl=0&", "useSSL=false&"]),
)
def test_any_spelling_of_a_tls_mode_holds_against_a_laxer_one(name, spelling, laxer):
    require_module("MySQLdb")
    database = database_settings(f"mysql://db/stats?{laxer}{name}={spelling[0]}", Path())
    assert database["OPTIONS"] == {
        "charset": "utf8mb4",
        "connect_timeout": 5,
        "ssl_mode": spelling[1],
    }


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("reconnect=true", "unknown parameter 'reconnect'"),
        ("ssl-mode=always", "one of DISABLED, PREFERRED, REQUIRED"),
        ("ssl-ca=no-such.pem", "no-such.pem, which does not exist"),
        ("connect_timeout=5s", "whole number"),
    ],
)
def test_a_wrong_parameter_of_a_mysql_url_is_named(query, message):
    require_module("MySQLdb")
    with pytest.raises(ImproperlyConfigured, match=message):
        database_settings(f"mysql://db/stats?{query}", Path())


def test_a_counting_command_starts_without_the_heavy_libraries(new_node):
    new_node.run("migrate")
    result = new_node.attempt([*new_node.manage, "appender", "run"], PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "polars" in imported
    assert not imported & {"celery", "gunicorn", "ninja", "prometheus_client", "redis"}
