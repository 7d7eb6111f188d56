from typing import Any

from django.db import migrations, models


def release_finished_jobs(apps: Any, schema_editor: Any) -> None:
    """The others were last updated in the past, and so are due."""
    jobs = apps.get_model("daytally_appenders", "Job").objects.using(schema_editor.connection.alias)
    jobs.exclude(stage__in=["waiting", "running"]).update(due_at=None)


class Migration(migrations.Migration):
    dependencies = [("daytally_appenders", "0003_filling_and_dismissals")]

    operations = [
        migrations.RenameField(model_name="job", old_name="updated_at", new_name="due_at"),
        migrations.AlterField(
            model_name="job",
            name="due_at",
            field=models.DateTimeField(blank=True, db_index=True, null=True),
        ),
        migrations.RunPython(release_finished_jobs, hints={"model_name": "job"}),
    ]
