"""Apps that remove one safeguard when they load, to show that the fault suite would notice."""

import time

from django.apps import AppConfig
from django.db.models import F


class WithoutFence(AppConfig):
    name = "tests.faults"

    def ready(self):
        from appenders import fence
        from appenders.models import Checkpoint

        def let_anyone_pass(checkpoint, **changes):
            time.sleep(0.2)  # a short freeze in each batch, so that a short run is sure to race
            Checkpoint.objects.filter(pk=checkpoint.pk).update(version=F("version") + 1, **changes)

        fence.pass_fence = let_anyone_pass


class WithoutGapHandling(AppConfig):
    name = "tests.faults"

    def ready(self):
        from appenders import late_rows

        late_rows.find_late_ids = lambda *arguments, **options: iter(())
