from typing import Any

from django.db import migrations, models

STAGES = [(stage, stage) for stage in ("waiting", "running", "done", "failed", "cancelled")]


def release_finished_jobs(apps: Any, schema_editor: Any) -> None:
    """The others were last updated in the past, and so are due."""
    jobs = apps.get_model("daytally_appenders", "Job").objects.using(schema_editor.connection.alias)
    jobs.exclude(stage__in=["waiting", "running"]).update(due_at=None)


class Migration(migrations.Migration):
    dependencies = [("daytally_appenders", "0001_initial")]

    operations = [
        migrations.AddField("checkpoint", "older_rules_days", models.JSONField(default=list)),
        migrations.AddField("checkpoint", "rules_version", models.IntegerField(default=1)),
        migrations.AddField("checkpoint", "filled_statistics", models.JSONField(default=list)),
        migrations.AddField(
            "deadletter", "is_dismissed", models.BooleanField("dismissed", db_default=False)
        ),
        migrations.AlterField(
            "job", "stage", models.CharField(choices=STAGES, default="waiting", max_length=9)
        ),
        migrations.RenameField("job", "updated_at", "due_at"),
        migrations.AlterField(
            "job", "due_at", models.DateTimeField(blank=True, db_index=True, null=True)
        ),
        migrations.RunPython(release_finished_jobs, hints={"model_name": "job"}),
    ]
