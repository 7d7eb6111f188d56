import django.db.models.deletion
from django.db import migrations, models


def _batch_of_an_import(
    name: str, table: str, related: str, *fields: tuple
) -> migrations.CreateModel:
    key: models.Field = models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )
    record: models.Field = models.ForeignKey(
        on_delete=django.db.models.deletion.CASCADE,
        related_name=related,
        to="daytally_sources.import",
    )
    options = {"db_table": table, "default_permissions": ()}
    return migrations.CreateModel(name, [("id", key), ("record", record), *fields], options)


class Migration(migrations.Migration):
    dependencies = [("daytally_sources", "0001_initial")]

    operations = [
        migrations.AddField(
            "fingerprints", "columns", models.CharField(default="", max_length=255)
        ),
        migrations.AddField("fingerprints", "ids", models.BinaryField(default=bytes)),
        migrations.AddField(
            "import", "expires_at", models.DateTimeField(blank=True, db_index=True, null=True)
        ),
        migrations.AlterField(
            "import",
            "state",
            models.CharField(
                choices=[
                    ("checking", "Being checked"),
                    ("checked", "Checked, not imported"),
                    ("importing", "Importing"),
                    ("done", "Imported"),
                    ("failed", "Stopped"),
                    ("undoing", "Being undone"),
                    ("undone", "Undone"),
                    ("discarded", "Discarded"),
                ],
                max_length=16,
                verbose_name="state",
            ),
        ),
        _batch_of_an_import(
            "HeldRows",
            "daytally_import_held",
            "held_rows",
            ("kind", models.CharField(max_length=16)),
            ("ids", models.BinaryField()),
        ),
        _batch_of_an_import(
            "Naming", "daytally_import_naming", "namings", ("entries", models.JSONField())
        ),
        _batch_of_an_import(
            "Statements",
            "daytally_import_statements",
            "statements",
            ("packed", models.BinaryField()),
        ),
    ]
