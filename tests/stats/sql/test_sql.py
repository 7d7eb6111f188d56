import polars as pl
import pytest
from django.db import connection

from sources.models import Order, OrderItem
from stats.sql import IsOneOf


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("model", "key", "index"),
    [
        (Order, "order_id", "daytally_order_key"),
        (OrderItem, "order_item_id", "daytally_order_item_key"),
    ],
)
def test_a_list_of_keys_is_looked_up_in_the_index(model, key, index):
    model.objects.bulk_create(model(**{key: number}) for number in range(2_000))
    keys = pl.Series(list(model.objects.order_by("pk").values_list(key, flat=True)[:3]))
    if connection.vendor == "postgresql":  # it would rather scan so small a table
        connection.cursor().execute("SET LOCAL enable_seqscan = off")
    wanted = model.objects.filter(IsOneOf(key, keys))
    assert index in wanted.explain()
    assert sorted(int(getattr(row, key)) for row in wanted) == [0, 1, 2]
