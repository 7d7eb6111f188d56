"""Gives each month its own known types: those that it has figures under."""

from itertools import islice
from typing import Any

from django.db import migrations, models
from django.db.models.functions import TruncMonth

from stats.sql.columns import KeyField

DAILY_MODELS = {"site": "DailyStatistic", "item": "DailyItemStatistic"}
ROWS_AT_A_TIME = 20_000


def spread_over_months(apps: Any, schema_editor: Any) -> None:
    def rows_of(name: str) -> Any:
        return apps.get_model("daytally_stats", name).objects.using(schema_editor.connection.alias)

    known, monthly = rows_of("KnownType"), rows_of("MonthType")
    for key in list(known.values("scope", "statistic_name").distinct()):
        types = set(known.filter(**key).values_list("record_type", flat=True))
        daily = rows_of(DAILY_MODELS[key["scope"]]).filter(statistic_name=key["statistic_name"])
        used = daily.values("record_type", month=TruncMonth("statistic_date")).distinct()
        rows = (monthly.model(**key, **each) for each in used if each["record_type"] in types)
        while some := list(islice(rows, ROWS_AT_A_TIME)):
            monthly.bulk_create(some, batch_size=2_000)


def _table(name: str, table: str, **key: models.Field) -> migrations.CreateModel:
    key = {"scope": KeyField(max_length=4), "statistic_name": KeyField(max_length=64), **key}
    pk = models.CompositePrimaryKey(*key, serialize=False)
    return migrations.CreateModel(
        name=name,
        fields=[("pk", pk), *key.items()],
        options={"db_table": table, "default_permissions": ()},
    )


class Migration(migrations.Migration):
    dependencies = [("daytally_stats", "0001_initial")]

    operations = [
        _table("ObjectUnderOther", "daytally_object_under_other", digest=models.BigIntegerField()),
        _table(
            "MonthType",
            "daytally_month_type",
            month=models.DateField(),
            record_type=KeyField(max_length=191),
        ),
        migrations.RunPython(spread_over_months, hints={"model_name": "knowntype"}),
        migrations.DeleteModel("KnownType"),
        migrations.RenameModel("MonthType", "KnownType"),
    ]
