import django.utils.timezone
from django.db import migrations, models

import stats.sql.columns


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Alert",
            fields=[
                ("key", models.CharField(max_length=191, primary_key=True, serialize=False)),
                ("sent_at", models.DateTimeField()),
            ],
            options={
                "db_table": "daytally_alert",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "name",
                    stats.sql.columns.KeyField(max_length=64, primary_key=True, serialize=False),
                ),
                ("version", models.BigIntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("started", "started"),
                            ("stopped", "stopped"),
                            ("error", "error"),
                        ],
                        default="stopped",
                        max_length=7,
                    ),
                ),
                ("page_token", models.JSONField(null=True)),
                ("last_error", stats.sql.columns.ExactTextField(default="")),
                ("recent_runs", models.JSONField(default=list)),
                ("rows_counted", models.BigIntegerField(default=0)),
                ("time_zone", models.CharField(default="", max_length=64)),
                ("anchors", models.JSONField(default=list)),
                ("horizon_day", models.DateField(null=True)),
                ("horizon_time", models.DateTimeField(null=True)),
                ("lease_owner", models.CharField(default="", max_length=32)),
                ("lease_until", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name": "appender",
                "verbose_name_plural": "appenders",
                "db_table": "daytally_checkpoint",
                "permissions": [("operate_appenders", "Can start, stop and repair appenders")],
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("node", models.CharField(max_length=255)),
                ("ticked_at", models.DateTimeField()),
                ("retention_day", models.DateField(null=True)),
            ],
            options={
                "db_table": "daytally_heartbeat",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("appender", stats.sql.columns.KeyField(max_length=64, verbose_name="appender")),
                (
                    "kind",
                    models.CharField(
                        choices=[("verify", "Verify"), ("rebuild", "Rebuild"), ("retry", "Retry")],
                        max_length=7,
                    ),
                ),
                ("first_day", models.DateField(null=True)),
                ("last_day", models.DateField(null=True)),
                ("requested_by", stats.sql.columns.ExactTextField()),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("waiting", "waiting"),
                            ("running", "running"),
                            ("done", "done"),
                            ("failed", "failed"),
                        ],
                        default="waiting",
                        max_length=7,
                    ),
                ),
                ("progress", models.FloatField(default=0)),
                ("outcome", models.BigIntegerField(default=0)),
                ("details", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "db_table": "daytally_job",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="MarkChunk",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "appender",
                        "number",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("appender", stats.sql.columns.KeyField(max_length=64, verbose_name="appender")),
                ("number", models.BigIntegerField()),
                ("marked", models.BinaryField()),
                ("dead", models.BinaryField()),
                ("deleted", models.BinaryField()),
                ("filtered", models.BinaryField()),
            ],
            options={
                "db_table": "daytally_mark_chunk",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Owner",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "scope",
                        "statistic_name",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("scope", stats.sql.columns.KeyField(max_length=4)),
                ("statistic_name", stats.sql.columns.KeyField(max_length=64)),
                ("appender", stats.sql.columns.KeyField(max_length=64, verbose_name="appender")),
            ],
            options={
                "db_table": "daytally_owner",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="UndatedRows",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "appender",
                        "day",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("appender", stats.sql.columns.KeyField(max_length=64, verbose_name="appender")),
                ("day", models.DateField()),
                ("packed", models.BinaryField()),
            ],
            options={
                "db_table": "daytally_undated_rows",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="DeadLetter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("appender", stats.sql.columns.KeyField(max_length=64, verbose_name="appender")),
                ("row_key", stats.sql.columns.KeyField(max_length=191, verbose_name="row")),
                ("reason", stats.sql.columns.ExactTextField(verbose_name="reason")),
                (
                    "created_at",
                    models.DateTimeField(
                        db_default=stats.sql.columns.UtcNow(), verbose_name="set aside at"
                    ),
                ),
            ],
            options={
                "verbose_name": "dead letter",
                "verbose_name_plural": "dead letters",
                "db_table": "daytally_dead_letter",
                "default_permissions": ("view",),
                "indexes": [
                    models.Index(fields=["appender", "row_key"], name="daytally_dead_letter_key")
                ],
            },
        ),
    ]
