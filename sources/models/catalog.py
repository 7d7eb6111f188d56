"""The catalog, which names items on the dashboard."""

from django.db import models

from sources.columns import ExactTextField


class Item(models.Model):
    item_type = models.CharField(max_length=64)
    item_id = models.BigIntegerField()
    code = ExactTextField(null=True, blank=True)
    name = ExactTextField(blank=True, default="")

    class Meta:
        db_table = "daytally_item"
        constraints = [
            models.UniqueConstraint(fields=["item_type", "item_id"], name="daytally_item_key")
        ]
