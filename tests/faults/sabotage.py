"""Apps that remove one safeguard when they load, to show that the fault suite would notice."""

from contextlib import suppress
from pathlib import Path

from django.apps import AppConfig
from django.db.models import F

from tests.processes import wait_until


class Overtaken(AppConfig):
    """Removes nothing. The first batch of carts waits until another process has saved it."""

    name = "tests.faults"

    def ready(self):
        from appenders.engine.runner import Runner
        from appenders.models import Checkpoint

        save = Runner._save

        def save_second(runner, batch):
            if runner.appender.name == "cart":
                with suppress(FileExistsError):
                    Path("overtaken").touch(exist_ok=False)
                    as_read = Checkpoint.objects.filter(
                        pk="cart", version=runner.checkpoint.version
                    )
                    wait_until(lambda: not as_read.exists())
            save(runner, batch)

        Runner._save = save_second


class WithoutFence(Overtaken):
    def ready(self):
        from appenders.engine import fence
        from appenders.models import Checkpoint

        def let_anyone_pass(checkpoint, **changes):
            Checkpoint.objects.filter(pk=checkpoint.pk).update(version=F("version") + 1, **changes)

        super().ready()
        fence.pass_fence = let_anyone_pass


class WithoutGapHandling(AppConfig):
    name = "tests.faults"

    def ready(self):
        from appenders.engine import late_rows

        late_rows.find_late_ids = lambda *arguments, **options: iter(())
