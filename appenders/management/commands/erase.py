from argparse import ArgumentParser
from typing import Any

from appenders.management.base import PlainCommand
from appenders.operations.erasure import erase_ip, erase_user
from sources.terminal.progress import progress


class Command(PlainCommand):
    help = "Replaces a user's id and addresses, or one address, in history. No total changes."

    def add_arguments(self, parser: ArgumentParser) -> None:
        person = parser.add_mutually_exclusive_group(required=True)
        person.add_argument("--user", type=int, metavar="ID")
        person.add_argument("--ip", metavar="ADDRESS")

    def handle(self, *_args: Any, user: int | None, ip: str, **_options: Any) -> None:
        with progress("erase"):
            rows = erase_ip(ip) if user is None else erase_user(user)
        self.stdout.write(f"Erased from {rows} row(s).")
