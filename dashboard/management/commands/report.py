import json
from typing import Any

from django.core.management import CommandError, CommandParser

from appenders.management.base import day
from dashboard.figures.declared import BadParameter
from dashboard.figures.labels import named
from dashboard.figures.reports import report
from dashboard.widgets.exports import text_table, write_csv
from sources.terminal.printing import PrintingCommand


class Command(PrintingCommand):
    help = "Prints a statistic by day, by record type or by item."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("statistic", help="such as page_view, page_path or order_revenue")
        parser.add_argument("--from", dest="first", type=day, metavar="DAY", help="included")
        parser.add_argument("--to", dest="last", type=day, metavar="DAY", help="included")
        parser.add_argument("--by", choices=["day", "type", "item"], default="day")
        parser.add_argument("--format", choices=["table", "csv", "json"], default="table")

    def handle(self, *args: str, **options: Any) -> None:
        try:
            rows, caveats = report(
                options["statistic"], options["by"], options["first"], options["last"]
            )
        except BadParameter as fault:
            raise CommandError(fault) from fault
        if options["format"] == "json":
            self.data_out.write(json.dumps(rows.to_dicts(), indent=2, default=str))
        elif options["format"] == "csv":
            write_csv(self.data_out, [rows.columns, *rows.iter_rows()], "\n")
        else:
            shown = named(rows).drop("code") if options["by"] == "item" else rows
            self.stdout.write(text_table(shown))
        for note in caveats.notes:  # apart from the rows, which a program may be reading
            self.stderr.write(note, self.style.WARNING)
