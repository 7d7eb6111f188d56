from django.db import migrations, models

import stats.sql.columns


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Candidates",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "scope",
                        "statistic_name",
                        "day",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("scope", stats.sql.columns.KeyField(max_length=4)),
                ("statistic_name", stats.sql.columns.KeyField(max_length=64)),
                ("day", models.DateField()),
                ("packed", models.BinaryField()),
            ],
            options={
                "db_table": "daytally_candidates",
                "default_permissions": (),
            },
        ),
        stats.sql.columns.ClusteredModel(
            name="DailyItemStatistic",
            fields=[
                ("statistic_name", stats.sql.columns.KeyField(max_length=64)),
                ("statistic_date", models.DateField()),
                ("record_type", stats.sql.columns.KeyField(max_length=191)),
                ("record_value", models.BigIntegerField(db_default=0)),
                (
                    "record_decimal_value",
                    models.DecimalField(db_default=0, decimal_places=4, max_digits=24),
                ),
                (
                    "created_at",
                    models.DateTimeField(db_default=stats.sql.columns.UtcNow()),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=stats.sql.columns.UtcNow()),
                ),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "statistic_name",
                        "statistic_date",
                        "item_type",
                        "item_id",
                        "record_type",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("item_type", stats.sql.columns.KeyField(max_length=64)),
                ("item_id", models.BigIntegerField()),
            ],
            options={
                "db_table": "ezyrating_daily_item_statistics",
                "default_permissions": (),
            },
        ),
        stats.sql.columns.ClusteredModel(
            name="DailyStatistic",
            fields=[
                ("statistic_name", stats.sql.columns.KeyField(max_length=64)),
                ("statistic_date", models.DateField()),
                ("record_type", stats.sql.columns.KeyField(max_length=191)),
                ("record_value", models.BigIntegerField(db_default=0)),
                (
                    "record_decimal_value",
                    models.DecimalField(db_default=0, decimal_places=4, max_digits=24),
                ),
                (
                    "created_at",
                    models.DateTimeField(db_default=stats.sql.columns.UtcNow()),
                ),
                (
                    "updated_at",
                    models.DateTimeField(db_default=stats.sql.columns.UtcNow()),
                ),
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "statistic_name",
                        "statistic_date",
                        "record_type",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
            ],
            options={
                "db_table": "ezyrating_daily_statistics",
                "default_permissions": (),
            },
        ),
        stats.sql.columns.ClusteredModel(
            name="KnownType",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "scope",
                        "statistic_name",
                        "record_type",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("scope", stats.sql.columns.KeyField(max_length=4)),
                ("statistic_name", stats.sql.columns.KeyField(max_length=64)),
                ("record_type", stats.sql.columns.KeyField(max_length=191)),
            ],
            options={
                "db_table": "daytally_known_type",
                "default_permissions": (),
            },
        ),
        stats.sql.columns.ClusteredModel(
            name="RecordCount",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "data_name",
                        "record_type",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("data_name", stats.sql.columns.KeyField(max_length=84)),
                ("record_type", stats.sql.columns.KeyField(max_length=191)),
                ("record_count", models.BigIntegerField(db_default=0)),
            ],
            options={
                "db_table": "ezy_data_record_counts",
                "default_permissions": (),
            },
        ),
        stats.sql.columns.ClusteredModel(
            name="Visitor",
            fields=[
                ("digest", models.BigIntegerField(primary_key=True, serialize=False)),
                ("number", models.BigIntegerField()),
            ],
            options={
                "db_table": "daytally_visitor",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="VisitorDictionary",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hash_key", models.BinaryField()),
                ("size", models.BigIntegerField(default=0)),
            ],
            options={
                "db_table": "daytally_visitor_dictionary",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="VisitorSet",
            fields=[
                (
                    "pk",
                    models.CompositePrimaryKey(
                        "record_type",
                        "day",
                        blank=True,
                        editable=False,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("record_type", stats.sql.columns.KeyField(max_length=191)),
                ("day", models.DateField()),
                ("packed", models.BinaryField()),
            ],
            options={
                "db_table": "daytally_visitor_set",
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Rollup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("scope", stats.sql.columns.KeyField(max_length=4)),
                ("statistic_name", stats.sql.columns.KeyField(max_length=64)),
                ("month", models.DateField()),
                ("by_day", models.BooleanField()),
                ("row_count", models.IntegerField()),
                ("packed", models.BinaryField()),
            ],
            options={
                "db_table": "daytally_rollup",
                "default_permissions": (),
                "indexes": [
                    models.Index(
                        fields=["scope", "statistic_name", "by_day", "month", "row_count"],
                        name="daytally_rollup_key",
                    )
                ],
            },
        ),
    ]
