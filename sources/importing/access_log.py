"""Access logs, whose page views become user actions."""

from collections.abc import Iterator
from datetime import timedelta

import polars as pl

from sources import conf
from sources.hosts import bare_host
from sources.importing.fingerprints import KnownRows, fingerprint
from sources.importing.history import RowImporter
from sources.importing.importer import Batch, business_day
from sources.importing.log_lines import page_views
from sources.importing.problems import CannotImport
from sources.models import TrackedDay

NO_HOSTS = ["-", "_"]


class AccessLogImporter(RowImporter):
    def prepare(self) -> None:
        self.store_in("actions")
        own = conf.domains()
        site = self.options.site or (own[0] if len(own) == 1 else "")
        self._site = site.split("//")[-1].partition("/")[0].lower()
        if site and not bare_host(site):
            raise CannotImport(f"--site takes a host like example.com, not {site!r}.")
        self.reading["site"] = bare_host(site)
        first = next(self._read("Checking"), None)
        if first is None:
            raise CannotImport("The file is empty.")
        if first.rejected.height and not first.rows.height and not first.passed_over:
            line, reason, _ = first.rejected.row(0)
            raise CannotImport(f"This is no access log that can be read. Line {line}: {reason}.")
        self._refuse_tracked_days()

    def batches(self) -> Iterator[Batch]:
        return self._read("Importing")

    def _read(self, step: str) -> Iterator[Batch]:
        first_line = 1
        for block in self.source.blocks(step, errors="replace"):
            batch = self.in_period(page_views(block, first_line))
            first_line += block.count("\n")
            batch.rows = self._as_actions(batch.rows)
            yield batch

    def _as_actions(self, views: pl.DataFrame) -> pl.DataFrame:
        named = pl.when(~pl.col("host").is_in(NO_HOSTS)).then("host")
        views = views.with_columns(host=named.fill_null(pl.lit(self._site or None, pl.String)))
        if views["host"].has_nulls():
            raise CannotImport(
                "The log does not name its site. Add --site, as in --site example.com."
            )
        return views.with_columns(
            fingerprint(views["text"]),
            issue_date="time",
            action_type=pl.lit("PAGE_VIEW"),
            url="https://" + pl.col("host") + pl.col("target"),
        )

    def _refuse_tracked_days(self) -> None:
        tracked = set(TrackedDay.objects.values_list("host", "day"))
        if not tracked:
            return
        known, doubled = KnownRows("actions"), set()
        for batch in self._read("Checking"):
            covered = known.new_among(batch.rows).select("host", business_day()).unique()
            doubled |= {day for host, day in covered.rows() if (bare_host(host), day) in tracked}
        if doubled:
            first, last = min(doubled), max(doubled)
            raise CannotImport(
                f"The tracker or the middleware already recorded this site's page views from "
                f"{first} to {last}, and the log would count them again. Add --until "
                f"{first - timedelta(days=1)} to import the days before, or --since "
                f"{last + timedelta(days=1)} for the days after."
            )
