"""No container runs here: Compose reads the file, and each service's command runs natively."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests import servers
from tests.nodes import CHECKOUT
from tests.processes import free_port
from tests.programs import require

pytestmark = pytest.mark.any_database


def compose_config(node, env_file):
    shutil.copy(CHECKOUT / "docker-compose.yml", node.folder)
    (node.folder / ".env").write_text(env_file)
    return node.attempt([require("docker-compose"), "config"], PYTHONPATH="")


@pytest.fixture
def services(new_node):
    result = compose_config(new_node, "DB_PASSWORD=4f9a\nALLOWED_HOSTS=stats.example,127.0.0.1\n")
    assert result.returncode == 0, result.stderr
    return yaml.safe_load(result.stdout)["services"]


def test_compose_has_no_default_password(new_node):
    result = compose_config(new_node, "")
    assert result.returncode != 0
    assert "DB_PASSWORD" in result.stderr


def test_only_the_web_port_is_published_and_each_server_is_checked(services):
    assert [name for name, service in services.items() if "ports" in service] == ["web"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == [
        "migrate"
    ]


def test_each_service_runs_and_passes_its_health_check(services, new_node, redis_server):
    require("curl")
    node, port = new_node, free_port()
    node.port = port
    launcher = node.folder / "daytally"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, node.manage))} "$@"\n')
    launcher.chmod(0o755)
    node.env["PATH"] = f"{node.folder}:{Path(sys.executable).parent}:{node.env['PATH']}"

    def native(command):
        for inside, here in {"$$": "$", "//web:": "//localhost:", "0.0.0.0": "127.0.0.1"}.items():
            command = command.replace(inside, here)
        return command.replace("8000", str(port))

    def settings(name):
        addresses = {"DATABASE_URL": node.database.url, "REDIS_URL": redis_server.url}
        return services[name]["environment"] | addresses

    def is_healthy(name):
        check = native(services[name]["healthcheck"]["test"])
        return node.attempt(["sh", "-c", check], **settings(name)).returncode == 0

    with servers.MariaDB() as server:
        node.database = server.new_database()
        node.check(shlex.split(services["migrate"]["command"]), **settings("migrate"))
        node.run("check", "--deploy", "--fail-level=WARNING", **settings("web"))
        node.run("appender", "start", "--all", **settings("web"))
        for name in ("web", "worker", "beat"):
            assert not is_healthy(name)
            node.spawn(shlex.split(native(services[name]["command"])), **settings(name))
            node.wait_until(lambda name=name: is_healthy(name))
        node.add_views(2)
        node.wait_for_views(2)
        assert node.get("/admin/login/", **{"X-Forwarded-Proto": "https"})[0] == 200
