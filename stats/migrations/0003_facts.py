"""The tables of facts, and the digest by which an erase finds a visitor."""

from django.db import migrations, models

import stats.sql.columns


class Migration(migrations.Migration):
    dependencies = [
        ("daytally_stats", "0002_monthly_caps"),
    ]

    operations = [
        migrations.CreateModel(
            name="FactPiece",
            fields=[
                ("token", models.BigIntegerField(primary_key=True, serialize=False)),
                ("day", models.DateField(db_index=True)),
                ("first_second", models.BigIntegerField()),
                ("last_second", models.BigIntegerField()),
                ("run_count", models.IntegerField()),
                ("action_count", models.IntegerField()),
                ("replaced_token", models.BigIntegerField()),
                ("replaced_count", models.IntegerField()),
            ],
            options={
                "db_table": "daytally_fact_piece",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="FactRevision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.BigIntegerField()),
            ],
            options={
                "db_table": "daytally_fact_revision",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="FactValues",
            fields=[
                ("token", models.BigIntegerField(primary_key=True, serialize=False)),
                ("dimension", stats.sql.columns.KeyField(max_length=64)),
                ("first_code", models.BigIntegerField()),
                ("value_count", models.IntegerField()),
            ],
            options={
                "db_table": "daytally_fact_values",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="UnknownDay",
            fields=[
                ("day", models.DateField(primary_key=True, serialize=False)),
            ],
            options={
                "db_table": "daytally_unknown_day",
                "default_permissions": (),
            },
        ),
        migrations.AddField(
            model_name="visitor",
            name="address",
            field=models.BigIntegerField(null=True),
        ),
        migrations.CreateModel(
            name="FactBlob",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.BigIntegerField()),
                ("part", stats.sql.columns.KeyField(max_length=16)),
                ("number", models.IntegerField()),
                ("packed", models.BinaryField()),
            ],
            options={
                "db_table": "daytally_fact_blob",
                "default_permissions": (),
                "indexes": [models.Index(fields=["token", "part"], name="daytally_fact_blob_key")],
            },
        ),
    ]
