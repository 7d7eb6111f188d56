"""Checking, importing and undoing for the admin: small jobs at once, others by the scheduler."""

import logging
from dataclasses import asdict
from pathlib import Path

from django.core.files import File
from django.db.models import Q, Sum
from django.db.models.functions import Length
from django.utils import timezone

from sources.importing import raw_input
from sources.importing.problems import CannotImport, causes_of
from sources.models import Import, UploadPart
from stats import sql

PART_BYTES = 1_000_000
SMALL_UPLOAD_BYTES = 500_000
SMALL_UNDO_ROWS = 5_000

logger = logging.getLogger(__name__)


def upload(record: Import, file: File) -> None:
    """Saves a new import with its file, and has it checked."""
    raw_input.delete_expired()
    with sql.atomic(Import):
        record.state = Import.State.FAILED
        record.expires_at = timezone.now() + raw_input.UPLOADS_KEPT_FOR
        record.save()
        while content := file.read(PART_BYTES):
            UploadPart.objects.create(record=record, content=content)
    ask(record, Import.State.CHECKING)


def ask(record: Import, state: Import.State) -> None:
    """Starts the job that the state names. Of two requests at once, one wins."""
    now = timezone.now()
    unchanged = Import.objects.filter(pk=record.pk, state=record.state)
    if not unchanged.update(state=state, due_at=now, error="", options=record.options):
        return
    record.refresh_from_db()
    if state == Import.State.UNDOING:
        is_small = record.rows <= SMALL_UNDO_ROWS
    else:
        size = record.upload_parts.aggregate(size=Sum(Length("content")))["size"] or 0
        is_small = size <= SMALL_UPLOAD_BYTES
    if is_small and record.unchanged().lease():
        _work_on(record)


def has_waiting_work() -> bool:
    now = timezone.now()
    return Import.objects.filter(Q(due_at__lte=now) | Q(expires_at__lte=now, due_at=None)).exists()


def run_waiting_work() -> None:
    for record in Import.objects.claim_due():
        _work_on(record)
    raw_input.delete_expired()


def _work_on(record: Import) -> None:
    from sources.importing.undo import undo  # loads the importers, which an idle tick does not need

    this = Import.objects.filter(pk=record.pk)
    still_asked = this.filter(state=record.state)
    try:
        if record.state == Import.State.UNDOING:
            undo(record)
        elif record.is_busy:
            _read_upload(record)
    except Exception as error:
        if not isinstance(error, CannotImport):
            logger.exception("Import %s failed", record.pk)
        still_asked.update(state=Import.State.FAILED)
        this.exclude(state=Import.State.UNDONE).update(error=causes_of(error))
    this.exclude(state__in=Import.BUSY).release()


def _read_upload(record: Import) -> None:
    from sources.importing import run

    if record.state == Import.State.IMPORTING and not record.upload_parts.exists():
        raise CannotImport("Its command ended early. Run the same command to go on.")
    this = Import.objects.filter(pk=record.pk, state=record.state)

    # The totals of an earlier check do not hold for these options.
    this.update(summary={"survey": record.summary.get("survey", {})})
    with run.clear_disk_errors(), raw_input.working_folder() as folder:
        path = Path(folder, "upload")
        with path.open("wb") as file:
            for part in record.upload_parts.order_by("pk").values_list("pk", flat=True):
                file.write(UploadPart.objects.get(pk=part).content)
        try:
            if record.state == Import.State.CHECKING:
                summary = run.preview(record, path, after_batch=this.lease)
                this.update(state=Import.State.CHECKED, summary=asdict(summary))
            else:
                run.run(record, path)
                record.upload_parts.all().delete()
        except CannotImport as error:
            problems = list(map(asdict, error.problems))
            survey = record.summary.get("survey", {}) | {"problems": problems}
            this.update(summary={"survey": survey})
            raise
