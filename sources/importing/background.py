"""Work on imports that the scheduler runs outside any request."""

from django.db.models import Q
from django.utils import timezone

from sources.models import Import


def has_waiting_work() -> bool:
    now = timezone.now()
    return Import.objects.filter(Q(due_at__lte=now) | Q(expires_at__lte=now, due_at=None)).exists()


def run_waiting_work() -> None:
    # These load the importers, which an idle tick does not need.
    from sources.importing import jobs, raw_input

    for record in Import.objects.filter(due_at__lte=timezone.now()).order_by("due_at"):
        jobs.work_on(record)
    raw_input.delete_expired()
