import os
import socket
import sys
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from appenders import conf
from stats.sql.readiness import database_problem


class Command(BaseCommand):
    help = "Serves the site and runs the started appenders. It needs no Redis."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in")
        parser.add_argument("--workers", type=int, default=2, help="processes that serve pages")

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        if workers < 1:
            raise CommandError("--workers takes a number above 0.")
        if not 0 < port < 65536:
            raise CommandError("--port takes a number from 1 to 65535.")
        if problem := database_problem():
            raise CommandError(problem)
        address = _free_address(host, port)
        idle = "" if conf.is_primary() else " This node is no primary, so it counts nothing."
        self.stdout.write(f"Serving on http://{address}/admin/ until Ctrl-C.{idle}")
        self.stdout.flush()
        # A fresh process: the caller may have used polars, which does not survive a fork.
        os.environ["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
        os.environ["PYTHONSAFEPATH"] = "1"
        program = [sys.executable, "-m", "appenders.scheduling.web", address, str(workers)]
        os.execv(sys.executable, program)


def _free_address(host: str, port: int) -> str:
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = error.strerror.partition(" (")[0] if error.strerror else error
        raise CommandError(
            f"Cannot listen on {shown}:{port}: {cause}. Choose another --port or --host."
        ) from None
    return f"{shown}:{port}"
