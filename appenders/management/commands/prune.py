from argparse import ArgumentParser
from typing import Any

from appenders.management.base import PlainCommand
from appenders.operations.pruning import prune
from sources.terminal.progress import progress


class Command(PlainCommand):
    help = "Deletes counted actions and post views by business date, and keeps their statistics."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--older-than", type=int, required=True, metavar="DAYS")

    def handle(self, *_args: Any, older_than: int, **_options: Any) -> None:
        with progress("prune") as advance:
            tables = prune(older_than, advance)
        for pruned in tables:
            kept = f"; kept {pruned.kept} that an appender has not counted" if pruned.kept else ""
            self.stdout.write(f"{pruned.table}: deleted {pruned.deleted} row(s){kept}")
