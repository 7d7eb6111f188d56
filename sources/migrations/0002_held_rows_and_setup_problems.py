from django.db import migrations, models

from stats.sql.columns import ExactTextField

PROBLEM_KINDS = [
    ("forwarder", "Forwarder"),
    ("untrusted_proxy", "Untrusted Proxy"),
    ("shared_address", "Shared Address"),
    ("refused_domain", "Refused Domain"),
]


def _table(model: str, table: str, **fields: models.Field) -> migrations.CreateModel:
    key: models.Field = models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )
    options = {"db_table": table, "default_permissions": ()}
    return migrations.CreateModel(model, [("id", key), *fields.items()], options)


def _record(related_name: str) -> models.Field:
    return models.ForeignKey("daytally_sources.import", models.CASCADE, related_name=related_name)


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
        _table(
            "HeldRows",
            "daytally_import_held",
            record=_record("held_rows"),
            kind=models.CharField(max_length=16),
            ids=models.BinaryField(),
        ),
        _table(
            "Naming",
            "daytally_import_naming",
            record=_record("namings"),
            entries=models.JSONField(),
        ),
        _table(
            "Statements",
            "daytally_import_statements",
            record=_record("statements"),
            packed=models.BinaryField(),
        ),
        _table(
            "SetupProblem",
            "daytally_sighting",
            kind=models.CharField(choices=PROBLEM_KINDS, max_length=16),
            name=ExactTextField(max_length=253),
            times=models.BigIntegerField(),
            last_seen_at=models.DateTimeField(),
        ),
        migrations.AddConstraint(
            "setupproblem",
            models.UniqueConstraint(fields=("kind", "name"), name="daytally_sighting_key"),
        ),
        migrations.DeleteModel("Forwarder"),
    ]
