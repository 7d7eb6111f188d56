from django.db import migrations, models

import sources.columns


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="PostView",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("issue_date", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(db_default=sources.columns.UtcNow())),
                ("import_id", models.IntegerField(blank=True, null=True)),
                ("post_id", models.BigIntegerField(blank=True, null=True)),
                ("term_ids", sources.columns.ExactTextField(blank=True, null=True)),
                ("user_agent", sources.columns.ExactTextField(blank=True, null=True)),
            ],
            options={
                "db_table": "post_view_history",
            },
        ),
        migrations.CreateModel(
            name="UserAction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("issue_date", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(db_default=sources.columns.UtcNow())),
                ("import_id", models.IntegerField(blank=True, null=True)),
                ("action_type", sources.columns.ExactTextField(blank=True, null=True)),
                ("user_id", models.BigIntegerField(blank=True, null=True)),
                ("ip_address", sources.columns.ExactTextField(blank=True, null=True)),
                ("user_agent", sources.columns.ExactTextField(blank=True, null=True)),
                ("url", sources.columns.ExactTextField(blank=True, null=True)),
                ("referrer", sources.columns.ExactTextField(blank=True, null=True)),
                ("item_type", sources.columns.ExactTextField(blank=True, null=True)),
                ("item_id", models.BigIntegerField(blank=True, null=True)),
                ("action_time", models.BigIntegerField(blank=True, null=True)),
                ("scroll_depth", models.BigIntegerField(blank=True, null=True)),
            ],
            options={
                "db_table": "user_action_history",
            },
        ),
        migrations.CreateModel(
            name="Cart",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("issue_date", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(db_default=sources.columns.UtcNow())),
                ("import_id", models.IntegerField(blank=True, null=True)),
                ("cart_id", sources.columns.ExactTextField(blank=True, null=True)),
                ("action", sources.columns.ExactTextField(blank=True, null=True)),
                ("product_id", models.BigIntegerField(blank=True, null=True)),
                ("quantity", models.BigIntegerField(blank=True, null=True)),
            ],
            options={
                "db_table": "cart_history",
                "indexes": [
                    sources.columns.TextKeyIndex(fields=["cart_id"], name="daytally_cart_key")
                ],
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("item_type", models.CharField(max_length=64)),
                ("item_id", models.BigIntegerField()),
                ("code", sources.columns.ExactTextField(blank=True, null=True)),
                ("name", sources.columns.ExactTextField(blank=True, default="")),
            ],
            options={
                "db_table": "daytally_item",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("item_type", "item_id"), name="daytally_item_key"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Order",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("issue_date", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(db_default=sources.columns.UtcNow())),
                ("import_id", models.IntegerField(blank=True, null=True)),
                ("order_id", sources.columns.ExactTextField(blank=True, null=True)),
                ("cart_id", sources.columns.ExactTextField(blank=True, null=True)),
                ("payment_status", sources.columns.ExactTextField(blank=True, null=True)),
                ("currency", sources.columns.ExactTextField(blank=True, null=True)),
                (
                    "amount",
                    sources.columns.AmountField(
                        blank=True, decimal_places=4, max_digits=24, null=True
                    ),
                ),
                (
                    "refunded_amount",
                    sources.columns.AmountField(
                        blank=True, decimal_places=4, max_digits=24, null=True
                    ),
                ),
            ],
            options={
                "db_table": "order_history",
                "indexes": [
                    sources.columns.TextKeyIndex(fields=["order_id"], name="daytally_order_key")
                ],
            },
        ),
        migrations.CreateModel(
            name="OrderItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("issue_date", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(db_default=sources.columns.UtcNow())),
                ("import_id", models.IntegerField(blank=True, null=True)),
                ("order_item_id", models.BigIntegerField(blank=True, null=True)),
                ("order_id", sources.columns.ExactTextField(blank=True, null=True)),
                ("product_id", models.BigIntegerField(blank=True, null=True)),
                ("quantity", models.BigIntegerField(blank=True, null=True)),
                ("refunded_quantity", models.BigIntegerField(blank=True, null=True)),
                ("payment_status", sources.columns.ExactTextField(blank=True, null=True)),
            ],
            options={
                "db_table": "order_item_history",
                "indexes": [models.Index(fields=["order_item_id"], name="daytally_order_item_key")],
            },
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("issue_date", models.DateTimeField(blank=True, null=True)),
                ("created_at", models.DateTimeField(db_default=sources.columns.UtcNow())),
                ("import_id", models.IntegerField(blank=True, null=True)),
                ("rating_id", models.BigIntegerField(blank=True, null=True)),
                ("item_type", sources.columns.ExactTextField(blank=True, null=True)),
                ("item_id", models.BigIntegerField(blank=True, null=True)),
                ("stars", models.BigIntegerField(blank=True, null=True)),
                ("status", sources.columns.ExactTextField(blank=True, null=True)),
            ],
            options={
                "db_table": "rating_history",
                "indexes": [models.Index(fields=["rating_id"], name="daytally_rating_key")],
            },
        ),
    ]
