from argparse import ArgumentParser
from typing import Any

from appenders.management.base import PlainCommand
from appenders.operations.trimming import trim_urls
from sources.terminal.progress import progress


class Command(PlainCommand):
    help = (
        "Trims stored URLs to their tags and DAYTALLY_KEEP_PARAMETERS, and referrers to their "
        "path. No built-in figure changes. If it is interrupted, run it again."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="only count the rows")

    def handle(self, *_args: Any, dry_run: bool, **_options: Any) -> None:
        with progress("trim") as advance:
            trimmed = trim_urls(dry_run=dry_run, on_batch=advance)
        letters = f" and {trimmed.dead_letters} dead letter(s)" if trimmed.dead_letters else ""
        verb = "Would trim" if dry_run else "Trimmed"
        self.stdout.write(f"{verb} {trimmed.rows} row(s){letters}.")
