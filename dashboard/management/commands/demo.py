import os
import socket
import sys
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

_REAL_SETTINGS = (
    "DAYTALLY_",
    "DATABASE_URL",
    "REDIS_URL",
    "EMAIL_URL",
    "SECRET_KEY",
    "ALLOWED_HOSTS",
)


class Command(BaseCommand):
    help = "Serves a made-up shop's last 90 days from a database of its own."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--port", type=int, default=os.environ.get("PORT") or "8000", help="or set PORT"
        )

    def handle(self, *, port: int, **options: Any) -> None:
        if not hasattr(settings, "DAYTALLY_DATA_DIR"):
            raise CommandError("The demo runs on Daytally's own settings: type `daytally demo`.")
        try:  # before anything is deleted: the port may be taken by this very demo
            socket.create_server(("127.0.0.1", port or -1)).close()
        except (OSError, OverflowError) as error:
            raise CommandError(
                f"Cannot listen on port {port}: {str(error).partition(' (')[0]}. Choose another "
                "with --port, or `make demo PORT=8001`."
            ) from None
        # Settings are read once a process, so the demo goes on in a new one that has none of
        # the real installation's.
        env = {
            name: text for name, text in os.environ.items() if not name.startswith(_REAL_SETTINGS)
        }
        env |= {
            "DAYTALLY_DATA_DIR": str(settings.DAYTALLY_DATA_DIR / f"demo-{port}"),
            "DAYTALLY_ENV_FILE": os.devnull,
            "DAYTALLY_DOMAINS": "shop.example,localhost,127.0.0.1",
            "DAYTALLY_SEARCH_PARAMETERS": "q",
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        }
        os.execve(sys.executable, [sys.executable, "-P", "-m", "dashboard.demo", str(port)], env)
