"""gunicorn, whose master also keeps the scheduler's process alive.

The master loads no app, so nothing that is unsafe to fork, such as polars, has run in it.
"""

import subprocess
import sys
from typing import Any

from django.core.servers.basehttp import get_internal_wsgi_application
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter

from appenders import conf

GRACE_SECONDS = 10


class Site(BaseApplication):
    def __init__(self, address: str, workers: int) -> None:
        self._options = {
            "bind": address,
            "workers": workers,
            "worker_class": "gthread",
            "threads": 4,
            "timeout": 120,
            "graceful_timeout": GRACE_SECONDS,
            "limit_request_line": 8190,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return get_internal_wsgi_application()


class Supervisor(Arbiter):
    _scheduler: subprocess.Popen[bytes] | None = None

    def manage_workers(self) -> None:
        """gunicorn calls this about once a second."""
        super().manage_workers()
        if not conf.is_primary() or (self._scheduler and self._scheduler.poll() is None):
            return
        if self._scheduler:
            self.log.warning("The scheduler has ended; starting it again")
        self._scheduler = subprocess.Popen(
            [sys.executable, "-m", "appenders.scheduling.ticker", str(self.pid)]
        )

    def stop(self, graceful: bool = True) -> None:
        if self._scheduler:
            self._scheduler.terminate()
        super().stop(graceful)
        if self._scheduler:
            try:
                self._scheduler.wait(GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                self._scheduler.kill()
                self._scheduler.wait()


if __name__ == "__main__":
    Supervisor(Site(sys.argv[1], int(sys.argv[2]))).run()
