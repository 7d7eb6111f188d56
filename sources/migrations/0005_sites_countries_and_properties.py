from django.db import migrations

from stats.sql.columns import ExactTextField

COLUMNS = {
    "useraction": ["site", "order_id", "cart_id", "country", "properties"],
    **{model: ["site"] for model in ("order", "orderitem", "cart", "rating", "postview")},
}


class Migration(migrations.Migration):
    dependencies = [("daytally_sources", "0004_drop_import_bounds")]

    # With no default and no index, no database rewrites a table for these.
    operations = [
        migrations.AddField(model, name, ExactTextField(null=True, blank=True))
        for model, names in COLUMNS.items()
        for name in names
    ]
