"""Running an import: check the file, then store what is new, a batch to a transaction."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path

from django.db.models import F, Max
from django.utils import timezone

from sources import conf
from sources.importing.files import Progress, Source, unwatched
from sources.importing.history import HistoryImporter
from sources.importing.importer import Batch, Importer, business_day
from sources.importing.items import ItemImporter
from sources.importing.logs.importer import AccessLogImporter
from sources.importing.options import Options
from sources.importing.problems import CannotImport
from sources.importing.rejects import RejectFile
from sources.importing.sales.importer import SalesImporter
from sources.importing.summary import REJECTS_SHOWN, Summary
from sources.importing.turns import turn
from sources.models import HISTORY_KINDS, Import

IMPORTERS: dict[str, type[Importer]] = {
    **dict.fromkeys(HISTORY_KINDS, HistoryImporter),
    "items": ItemImporter,
    "access-log": AccessLogImporter,
    "sales": SalesImporter,
}
COMPARED_OPTIONS = ("time_zone", "date_order", "decimal", "site", "currency", "map")


def preview(
    record: Import,
    path: Path,
    progress: Progress = unwatched,
    after_batch: Callable[[], None] = lambda: None,
) -> Summary:
    """What importing the file would do. Writes nothing."""
    with ExitStack() as stack:
        importer, summary = _open(record, path, progress, stack)
        for batch in _read_ahead(importer.batches()):
            _note(batch, summary)
            importer.add(batch.rows, summary, None)
            after_batch()
    return summary


def run(record: Import, path: Path, progress: Progress = unwatched) -> Summary:
    """Imports the file. A new record is saved once the file has passed its checks."""
    with ExitStack() as stack:
        importer, summary = _open(record, path, progress, stack)
        _begin(record, importer)
        rejects = RejectFile(conf.data_dir() / "rejected" / f"import-{record.pk}.csv")
        stack.enter_context(closing(rejects))
        running = Import.objects.filter(pk=record.pk, state=Import.State.IMPORTING)
        try:
            for batch in _read_ahead(importer.batches()):
                _note(batch, summary)
                if batch.rejected.height:
                    summary.rejected_file = rejects.add(batch.rejected)
                before = _rows_added(importer, summary)
                with turn():
                    importer.add(batch.rows, summary, record)
                    added = _rows_added(importer, summary) - before
                    due = timezone.now() + Import.LEASE
                    if not running.update(
                        rows=F("rows") + added, summary=asdict(summary), due_at=due
                    ):
                        raise CannotImport(
                            f"Import {record.pk} was undone or stopped while it ran."
                        )
        except BaseException as error:
            why = str(error) or "It was interrupted."
            running.update(state=Import.State.FAILED, error=why, due_at=None)
            raise
        running.update(state=Import.State.DONE, summary=asdict(summary), due_at=None)
    return summary


def _open(
    record: Import, path: Path, progress: Progress, stack: ExitStack
) -> tuple[Importer, Summary]:
    options = Options(**record.options)
    source = Source(path, options.encoding, progress)
    importer = IMPORTERS[record.kind](record.kind, source, options, stack)
    record.opening, record.reading = source.opening(), importer.reading
    if importer.history_kinds:
        _refuse_another_reading(record)
    return importer, Summary(notes=importer.notes)


def _refuse_another_reading(record: Import) -> None:
    """Read another way, the same lines would look new and count twice."""
    same_file = Import.objects.filter(kind=record.kind, opening=record.opening, rows__gt=0)
    for earlier in same_file.exclude(state=Import.State.UNDONE):
        for option in COMPARED_OPTIONS:
            then, now = earlier.reading.get(option), record.reading.get(option)
            if then and now and then != now:
                raise CannotImport(
                    f"This file came in as import {earlier.pk}, with another "
                    f"--{option.replace('_', '-')}. To read it anew, undo that first: "
                    f"import_history undo {earlier.pk}"
                )


def _begin(record: Import, importer: Importer) -> None:
    for kind in importer.history_kinds:
        last_id = HISTORY_KINDS[kind]._default_manager.aggregate(last=Max("id"))["last"]
        record.after_ids.setdefault(kind, last_id or 0)
    record.state, record.error = Import.State.IMPORTING, ""
    record.due_at = timezone.now() + Import.LEASE
    begun = ["state", "error", "due_at", "opening", "reading", "after_ids"]
    record.save(update_fields=begun if record.pk else None)


def _rows_added(importer: Importer, summary: Summary) -> int:
    """The products that a sales file adds to the catalog are not its own: they outlive an undo."""
    return sum(summary.added.get(kind, 0) for kind in importer.history_kinds or ["items"])


def _read_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Parses the next batch while the database stores this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while batch := coming.result():
            coming = pool.submit(next, batches, None)
            yield batch


def _note(batch: Batch, summary: Summary) -> None:
    summary.passed_over += batch.passed_over
    summary.rejected += batch.rejected.height
    room = REJECTS_SHOWN - len(summary.first_rejects)
    summary.first_rejects += [(line, why) for line, why, _ in batch.rejected.head(room).rows()]
    if "time" in batch.rows.columns:
        days = batch.rows.select(first=business_day().min(), last=business_day().max()).row(0)
        if days[0]:
            summary.cover(*map(str, days))
