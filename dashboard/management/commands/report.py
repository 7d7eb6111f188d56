import json
from typing import Any

import polars as pl
from django.core.management import CommandError, CommandParser

from appenders.management.base import day
from dashboard.figures.declared import BadParameter
from dashboard.figures.labels import named
from dashboard.figures.reports import report
from dashboard.widgets.exports import write_csv
from sources.terminal.printing import PrintingCommand, printable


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
            rows, older_days = report(
                options["statistic"], options["by"], options["first"], options["last"]
            )
        except BadParameter as fault:
            raise CommandError(fault) from fault
        if options["format"] == "json":
            self.data_out.write(json.dumps(rows.to_dicts(), indent=2, default=str))
        elif options["format"] == "csv":
            write_csv(self.data_out, [rows.columns, *rows.iter_rows()], "\n")
        else:
            self.stdout.write(_table(named(rows) if options["by"] == "item" else rows))
        for older in older_days:  # apart from the rows, which a program may be reading
            self.stderr.write("\n".join(older.notes), self.style.WARNING)


def _table(rows: pl.DataFrame) -> str:
    # Before the columns are measured, and so that a value stays on its line.
    rows = rows.with_columns(pl.col(pl.String).map_elements(printable, pl.String))
    with pl.Config(
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=1000,
        fmt_str_lengths=200,
        tbl_formatting="ASCII_MARKDOWN",
        tbl_cell_numeric_alignment="RIGHT",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    ):
        return str(rows.drop("code", strict=False))
