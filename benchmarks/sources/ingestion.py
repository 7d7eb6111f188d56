"""The ways in: imports, an access log to finished statistics, and /collect."""

import json
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from benchmarks.appenders.counting import memory
from benchmarks.harness import ROOT, Bench, Figure, Site, Timing
from benchmarks.traffic import HOST, history

FILES = "benchmarks.sources.files"
CLIENTS = 8
REQUESTS_PER_ROUND = 2_000
ROUNDS = 3


def measure(bench: Bench) -> Iterator[Figure]:
    for kind, form in [
        ("actions", "csv"),
        ("actions", "jsonl"),
        ("orders", "csv"),
        ("sales", "csv"),
    ]:
        with bench.site() as site:
            path = site.folder / f"{kind}.{form}"
            site.call(f"{FILES}.write_table", str(path), kind, bench.rows)
            timing = site.manage("import_history", kind, path, "--currency=USD")
            yield from _import_figures(site, f"import {path.name}", timing, bench.rows)
    with bench.site() as site:
        yield from _access_log(site, bench.rows)
    with bench.site() as site:
        yield _collect(site)


def _import_figures(site: Site, name: str, timing: Timing, rows: int) -> Iterator[Figure]:
    if f" {rows:,} " not in timing.output or "Rejected" in timing.output:
        raise AssertionError(f"{name} did not add {rows} rows: {timing.output}")
    bare = float(site.call(f"{FILES}.executemany_seconds").output)
    yield Figure(name, rows / timing.seconds, "rows/s", "bare executemany", rows / bare, 0.5)
    yield memory(name, timing)


def _access_log(site: Site, lines: int) -> Iterator[Figure]:
    log = site.folder / "access.log"
    views = int(site.call(f"{FILES}.write_log", str(log), lines).output)
    site.manage("appender", "start", "--all")
    imported = site.manage("import_history", "access-log", log, "--site", HOST)
    seconds = imported.seconds + site.manage("appender", "run").seconds
    if goaccess := shutil.which("goaccess"):
        began = time.perf_counter()
        report = ["--log-format=COMBINED", "--no-progress", "-o", site.folder / "report.json"]
        subprocess.run([goaccess, log, *report], check=True, capture_output=True)
        theirs = time.perf_counter() - began
        yield Figure("access log to statistics", seconds, "s", "GoAccess", theirs, 1, True)
    else:
        print("Not measured: an access log to statistics, since goaccess is not installed.")
    yield from _import_figures(site, "import access.log", imported, views)


def _collect(site: Site) -> Figure:
    actions = list(history("actions", REQUESTS_PER_ROUND))
    seconds = {"/collect": 0.0, "/empty": 0.0}
    with _served(site) as port:
        for path in seconds:
            _post_all(port, path, actions[:200])  # the workers load their code
        for path in [*seconds] * ROUNDS:
            seconds[path] += _post_all(port, path, actions)
    ours, empty = (REQUESTS_PER_ROUND * ROUNDS / spent for spent in seconds.values())
    return Figure("/collect", ours, "req/s", "view with one INSERT", empty, 0.5)


@contextmanager
def _served(site: Site) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    env = site.env | {
        "DJANGO_SETTINGS_MODULE": "benchmarks.sources.settings",
        "DAYTALLY_DOMAINS": HOST,
        "DAYTALLY_PRIMARY": "false",
    }
    command = [sys.executable, "manage.py", "serve", f"--port={port}"]
    with subprocess.Popen(command, cwd=ROOT, env=env, stdout=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield port
        finally:
            server.terminate()


def _post_all(port: int, path: str, actions: list[dict]) -> float:
    def post(share: list[dict]) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as client:
            for action in share:
                headers = {
                    "User-Agent": action["user_agent"],
                    "X-Forwarded-For": action["ip_address"],
                    "Origin": f"https://{HOST}",
                }
                client.request("POST", path, json.dumps(action, default=str).encode(), headers)
                response = client.getresponse()
                if (body := response.read()) or response.status != 204:
                    raise AssertionError(f"{path} answered {response.status}: {body!r}")

    began = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(post, (actions[start::CLIENTS] for start in range(CLIENTS))))
    return time.perf_counter() - began
