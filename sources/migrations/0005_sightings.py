from django.db import migrations, models

import stats.sql.columns


class Migration(migrations.Migration):
    dependencies = [
        ("daytally_sources", "0004_drop_import_bounds"),
    ]

    operations = [
        migrations.CreateModel(
            name="SetupProblem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("forwarder", "Forwarder"),
                            ("untrusted_proxy", "Untrusted Proxy"),
                            ("shared_address", "Shared Address"),
                            ("refused_domain", "Refused Domain"),
                        ],
                        max_length=16,
                    ),
                ),
                ("name", stats.sql.columns.ExactTextField(max_length=253)),
                ("times", models.BigIntegerField()),
                ("last_seen_at", models.DateTimeField()),
            ],
            options={
                "db_table": "daytally_sighting",
                "default_permissions": (),
            },
        ),
        migrations.DeleteModel(
            name="Forwarder",
        ),
        migrations.AddConstraint(
            model_name="setupproblem",
            constraint=models.UniqueConstraint(
                fields=("kind", "name"), name="daytally_sighting_key"
            ),
        ),
    ]
