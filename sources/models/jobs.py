"""The queue of long work that the admin asks for: a table whose rows a process takes on lease."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, ClassVar, Self

from django.db import models
from django.utils import timezone


class JobQueue(models.QuerySet):
    """Each change is one statement, so of two processes at once, one wins."""

    def due(self) -> Self:
        """The jobs that wait, and those whose lease has run out."""
        return self.filter(due_at__lte=timezone.now()).order_by("due_at", "pk")

    def claim_due(self, **changes: Any) -> Iterator[Any]:
        """Claims each only when the one before it is done."""
        return (job for job in self.due() if job.unchanged().lease(**changes))

    def lease(self, **changes: Any) -> int:
        """Takes or renews the lease."""
        return self.update(due_at=self.model.lease_end(), **changes)

    def release(self, **changes: Any) -> int:
        return self.update(due_at=None, **changes)


class LeasedJob(models.Model):
    #: A job that is not renewed for this long is due again, since its process may have died.
    LEASE: ClassVar[timedelta]

    #: Set while there is work to do here: when a process may next take it up.
    due_at = models.DateTimeField(null=True, blank=True, db_index=True)

    objects = JobQueue.as_manager()

    class Meta:
        abstract = True

    @classmethod
    def lease_end(cls) -> datetime:
        return timezone.now() + cls.LEASE

    def unchanged(self) -> JobQueue:
        """This job, unless it was claimed, renewed or released since it was read."""
        return JobQueue(type(self)).filter(pk=self.pk, due_at=self.due_at)
