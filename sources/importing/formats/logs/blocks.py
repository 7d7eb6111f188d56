"""Cutting a block's lines by their formats, and keeping those that are page views."""

from collections.abc import Iterator

import polars as pl

from sources.importing.fingerprints import fingerprint
from sources.importing.formats import times
from sources.importing.formats.files import MAX_LINE
from sources.importing.formats.logs import formats, json_lines
from sources.importing.formats.logs.fields import as_requests
from sources.importing.formats.logs.formats import Format, rewritten
from sources.importing.formats.logs.layouts import layout_key
from sources.importing.formats.logs.pages import page_views
from sources.importing.options import Options
from sources.importing.problems import CannotImport

ESCAPED_QUOTES = {r"\\": r"\x5c", r"\"": r"\x22"}
HAS_OFFSET = r"(?i)^[0-9.]+$|:[0-9.,]+ ?(?:z|utc|gmt|[-+][0-9:]+)+$"
UNCLOSED = "a quote is not closed"

Cuts = Iterator[tuple[Format, pl.DataFrame]]


class Block:
    """Each line ends up among the `views`, the `rejected` or the number `passed_over`."""

    def __init__(self, lines: pl.DataFrame, options: Options, given: Format | None) -> None:
        self._options = options
        self.views: list[pl.DataFrame] = []
        self.rejected: list[pl.DataFrame] = []
        self.passed_over = 0
        self.used_zone = False
        lines = self._without(lines, lines["text"].str.len_bytes() > MAX_LINE, "it is too long")
        for log_format, cut in self._cut_as(given, lines) if given else self._cut(lines):
            if cut.height:
                views = page_views(as_requests(cut))
                self.passed_over += cut.height - views.height
                if views.height:
                    self.views.append(_kept(self._timed(views, log_format), log_format))

    def _reject(self, lines: pl.DataFrame, reason: str) -> None:
        if lines.height:
            self.rejected.append(lines.select("line", reason=pl.lit(reason), text="text"))

    def _without(self, lines: pl.DataFrame, is_bad: pl.Series, reason: str) -> pl.DataFrame:
        bad, good = _parted(lines, is_bad)
        self._reject(bad, reason)
        return good

    def _cut(self, lines: pl.DataFrame) -> Cuts:
        """Each format that occurs, with its lines and their named columns."""
        objects, lines = _parted(lines, lines["body"].str.starts_with("{"))
        for log_format, reason, cut in json_lines.cut(objects):
            if reason:
                self._reject(cut, reason)
            else:
                yield log_format, cut
        lines = _with_plain_quotes(lines)
        if "header" in lines.columns and lines.height:
            left = []
            for (header,), section in lines.group_by("header", maintain_order=True):
                if header:
                    fitting, section = _fitting(section, formats.w3c(header))
                    values = pl.exclude(section.columns).str.strip_chars('"')
                    yield formats.w3c(header), fitting.with_columns(values)
                left.append(section)
            lines = pl.concat(left)
        for log_format in formats.LINE_FORMATS:
            if lines.height:
                fitting, lines = _fitting(lines, log_format)
                if log_format.has_unnamed_fields:
                    body = rewritten(pl.col("body"), log_format.as_common)
                    fitting = self._whole(fitting.with_columns(body))
                yield log_format, fitting
        self._reject_unfit(lines, "it is not in a known log format")

    def _cut_as(self, given: Format, lines: pl.DataFrame) -> Cuts:
        # The format's own first fields may look like another program's prefix.
        for column in ("body", "text"):
            fitting, lines = _fitting(_with_plain_quotes(lines.with_columns(body=column)), given)
            yield given, fitting
        self._reject_unfit(lines, "it is not in the given log format")

    def _reject_unfit(self, lines: pl.DataFrame, reason: str) -> None:
        if lines.height:
            self._reject(self._without(lines, _quotes(lines) % 2 == 1, UNCLOSED), reason)

    def _whole(self, lines: pl.DataFrame) -> pl.DataFrame:
        """Rejects lines that end early. A log that is being written may end between fields."""
        lines = lines.hstack([_quotes(lines)])
        lines = self._without(lines, lines["quotes"] % 2 == 1, UNCLOSED)
        if lines.height > 1 and lines["is_unfinished"][-1]:
            is_cut_off = lines["is_unfinished"] & (lines["quotes"][-1] < lines["quotes"][-2])
            return self._without(lines, is_cut_off, "it is cut off")
        return lines

    def _timed(self, views: pl.DataFrame, log_format: Format) -> pl.DataFrame:
        written = views["time"]
        time = written.str.to_datetime(
            "%d/%b/%Y:%H:%M:%S %z", time_unit="us", strict=False, cache=False
        )
        if time.has_nulls():
            # Unix times finer than milliseconds are cut to those.
            written = written.str.replace(r"^([0-9]{13})(?:[0-9]{3}){1,2}$", "$1")
            order = self._options.date_order
            if not order and (unclear := written.str.contains(times.DAY_AND_MONTH)).any():
                raise CannotImport(
                    f"In the time {written.filter(unclear)[0]!r}, either number may be the month.",
                    "date_order",
                    "Add --date-order dmy or --date-order mdy.",
                )
            time = times.read(written, order, log_format.zone or self._options.zone)
            is_local = time.is_not_null() & ~written.str.contains(HAS_OFFSET)
            self.used_zone |= not log_format.zone and is_local.any()
        return self._without(views.with_columns(time=time), time.is_null(), "its time is no date")


def _parted(lines: pl.DataFrame, is_first: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Nearly always all lines go one way, and filtering would cost as much as finding that out."""
    if not is_first.any():
        return lines.clear(), lines
    if is_first.all():
        return lines, lines.clear()
    return lines.filter(is_first), lines.filter(~is_first)


def _with_plain_quotes(lines: pl.DataFrame) -> pl.DataFrame:
    """Every quote that is left opens or closes a field."""
    if not lines["body"].str.contains("\\", literal=True).any():
        return lines
    return lines.with_columns(pl.col("body").str.replace_many(ESCAPED_QUOTES))


def _fitting(lines: pl.DataFrame, log_format: Format) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The lines that fit the format, cut, and the others."""
    named = lines["body"].str.extract_groups(log_format.pattern).struct.unnest()
    fitting, others = _parted(lines.hstack(named), named.to_series().is_not_null())
    return fitting, others[lines.columns]


def _quotes(lines: pl.DataFrame) -> pl.Series:
    return lines["body"].str.count_matches('"', literal=True).alias("quotes")


def _kept(views: pl.DataFrame, log_format: Format) -> pl.DataFrame:
    """What it takes to settle each view's client, host and agent once the whole file is seen."""

    def field(name: str) -> pl.Expr:
        return pl.col(name) if name in views.columns else pl.lit(None, pl.String).alias(name)

    return views.select(
        fingerprint(views["text"]),
        *map(field, ("line", "time", "peer", "forwarded", "host")),
        target=rewritten(field("target"), log_format.in_urls),
        referrer=rewritten(field("referrer"), log_format.in_urls),
        agent=rewritten(field("agent"), log_format.in_agents),
        layout=layout_key(log_format),
        unnamed="body" if log_format.has_unnamed_fields else field("unnamed"),
        has_method=field("method").is_not_null(),
        shows_browser=pl.col("body").str.contains("Mozilla/", literal=True),
    )
