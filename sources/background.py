"""Work that staff asked for in the admin, which the scheduler runs outside any request."""

from django.utils import timezone

from sources.models import Import


def has_waiting_work() -> bool:
    return Import.objects.filter(due_at__lte=timezone.now()).exists()


def run_waiting_work() -> None:
    from sources.importing import jobs  # loads the importers, which an idle tick does not need

    for record in Import.objects.filter(due_at__lte=timezone.now()).order_by("due_at"):
        jobs.work_on(record)
