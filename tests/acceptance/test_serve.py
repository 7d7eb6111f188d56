import signal
import socket

import pytest

from tests.processes import is_alive


def schedulers(server):
    return [p for p in server.children() if is_alive(p) and "ticker" in " ".join(p.cmdline())]


def test_serve_shows_the_site_and_counts_even_after_its_scheduler_is_killed(node):
    server = node.serve()
    assert "Log in" in node.get("/")[1]
    assert node.get("/static/admin/css/base.css")[0] == 200
    node.add_views(2)
    node.wait_for_views(2)
    assert node.get("/healthz?strict")[0] == 200
    (scheduler,) = schedulers(server)
    scheduler.kill()
    node.add_views(3)
    node.wait_for_views(5)


@pytest.mark.any_database
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_serve(node, ending):
    server = node.serve()
    node.wait_until(lambda: len(server.children()) == 3)
    children = server.children()
    assert server.stop(ending) in (0, -signal.SIGKILL)
    node.wait_until(lambda: not any(map(is_alive, children)))


@pytest.mark.any_database
def test_a_node_that_is_no_primary_only_serves(node):
    server = node.serve(DAYTALLY_PRIMARY="false")
    assert not schedulers(server)
    assert node.get("/healthz")[0] == 200
    assert node.get("/healthz?strict")[0] == 503


@pytest.mark.any_database
def test_a_port_in_use_is_named(node):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = node.attempt([*node.manage, "serve", "--port", port])
    assert result.returncode == 1
    assert f"Cannot listen on 127.0.0.1:{port}: Address already in use" in result.stderr


def test_health_follows_the_database_through_an_outage(node):
    server = node.database.server
    if not server.process:
        pytest.skip("SQLite has no server to stop")
    node.serve()
    server.crash()
    try:
        assert node.get("/healthz")[0] == 503
    finally:
        server.recover()
    node.add_views()
    node.wait_for_views(1)
    assert node.get("/healthz")[0] == 200
