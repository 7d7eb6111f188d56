from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("daytally_sources", "0003_rows_of_earlier_imports")]

    operations = [
        migrations.RemoveField("import", "after_ids"),
        migrations.RemoveField("item", "import_id"),
    ]
