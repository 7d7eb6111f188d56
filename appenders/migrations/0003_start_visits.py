"""Starts `visit` where `user_action` is started, and notes the days that it cannot fill."""

from typing import Any

from django.db import migrations


def start_visits(apps: Any, schema_editor: Any) -> None:
    def rows_of(app: str, name: str) -> Any:
        return apps.get_model(app, name).objects.using(schema_editor.connection.alias)

    checkpoints = rows_of("daytally_appenders", "Checkpoint")
    if (actions := checkpoints.filter(name="user_action").first()) is None:
        return
    state = "stopped" if actions.state == "stopped" else "started"
    checkpoints.get_or_create(name="visit", defaults={"state": state})
    if actions.horizon_day:
        pruned = rows_of("daytally_stats", "DailyStatistic").filter(
            statistic_name="action_count", statistic_date__lt=actions.horizon_day
        )
        unknown = rows_of("daytally_stats", "UnknownDay")
        days = pruned.values_list("statistic_date", flat=True).distinct()
        unknown.bulk_create([unknown.model(day=day) for day in days], batch_size=500)


class Migration(migrations.Migration):
    dependencies = [
        ("daytally_appenders", "0002_rules_dismissals_and_leases"),
        ("daytally_stats", "0003_facts"),
    ]

    operations = [migrations.RunPython(start_visits, hints={"model_name": "checkpoint"})]
