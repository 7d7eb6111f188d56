from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("daytally_appenders", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="checkpoint",
            name="older_rules_days",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="checkpoint",
            name="rules_version",
            field=models.IntegerField(default=1),
        ),
    ]
