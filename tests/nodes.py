"""A machine that runs Daytally as a user would: commands, with settings in the environment."""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import suppress
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import urlencode

from tests.processes import PATIENCE_SECONDS, Process, free_port, wait_until

CHECKOUT = Path(__file__).resolve().parent.parent
_SETTINGS = ("DAYTALLY_", "DJANGO_", "DATABASE_URL", "REDIS_URL", "TIME_ZONE", "SECRET_KEY")


class Node:
    def __init__(self, folder, database=None, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.database, self.processes = folder, database, []
        self._cookies = CookieJar()
        self.manage = [sys.executable, CHECKOUT / "manage.py"]
        self.celery = [sys.executable, "-m", "celery", "-A", "config"]
        self.env = {
            **{name: value for name, value in os.environ.items() if not name.startswith(_SETTINGS)},
            "PYTHONPATH": str(CHECKOUT),
            "PYTHONUNBUFFERED": "1",
            "PYTHONDONTWRITEBYTECODE": "",  # or each start compiles every library
            "DAYTALLY_ENV_FILE": str(folder / ".env"),
            "DAYTALLY_DATA_DIR": str(folder / "data"),
            **({"DATABASE_URL": database.url} if database else {}),
            **settings,
        }

    def __enter__(self):
        return self

    def __exit__(self, *_exception):
        for process in self.processes:
            process.kill()

    def attempt(self, command, **settings):
        return subprocess.run(
            command,
            env=self.env | settings,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=5 * PATIENCE_SECONDS,
        )

    def check(self, command, **settings):
        result = self.attempt(command, **settings)
        assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
        return result.stdout

    def run(self, *arguments, **settings):
        return self.check([*self.manage, *arguments], **settings)

    def install(self):
        self.run("migrate")
        self.run("appender", "start", "--all")

    def spawn(self, command, stdin=subprocess.DEVNULL, **settings):
        log = self.folder / f"{len(self.processes)}.log"
        process = Process(command, log, env=self.env | settings, cwd=self.folder, stdin=stdin)
        self.processes.append(process)
        return process

    def worker(self, **settings):
        name = f"worker{len(self.processes)}@{self.folder.name}"
        return self.spawn([*self.celery, "worker", "--hostname", name], **settings)

    def beat(self):
        return self.spawn([*self.celery, "beat"])

    def serve(self, *arguments, command="serve", **settings):
        self.port = free_port()
        process = self.spawn([*self.manage, command, "--port", self.port, *arguments], **settings)
        self._wait_for(process, "/healthz")
        return process

    def runserver(self, health):
        self.port = free_port()
        self._wait_for(self.spawn([*self.manage, "runserver", "--noreload", self.port]), health)

    def _wait_for(self, process, path):
        def answers():
            assert process.is_running, process.output()
            with suppress(OSError):
                return self.get(path)

        self.wait_until(answers, 3 * PATIENCE_SECONDS)

    def log_in(self, admin, username, password):
        self.get(f"{admin}login/")
        self.post(f"{admin}login/", username=username, password=password, next=admin)

    def post(self, path, **form):
        (token,) = (cookie.value for cookie in self._cookies if cookie.name == "csrftoken")
        status, page = self.get(path, urlencode(form).encode(), **{"X-CSRFToken": token})
        assert status == 200, f"{page}\n{self.logs()}"

    def get(self, path, body=None, **headers):
        """The status and the text of the answer."""
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}", body, headers)
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(self._cookies)
        )
        try:
            with opener.open(request, timeout=PATIENCE_SECONDS) as response:
                return response.status, response.read().decode(errors="replace")
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode(errors="replace")

    def report(self, statistic, *options):
        return json.loads(self.run("report", statistic, *options, "--format", "json"))

    def add_views(self, count=1):
        rows = [{"action_type": "PAGE_VIEW", "url": "/"}] * count
        self.database.insert("user_action_history", rows)

    def views(self):
        return self.database.number(
            "SELECT SUM(record_count) FROM ezy_data_record_counts "
            "WHERE data_name = 'ezyrating_statistic_page_view'"
        )

    def wait_for_views(self, count):
        self.wait_until(lambda: self.views() >= count)
        assert self.views() == count

    def wait_until(self, condition, seconds=PATIENCE_SECONDS):
        return wait_until(condition, seconds, self.logs)

    def logs(self):
        return "\n".join(process.output() for process in self.processes)
