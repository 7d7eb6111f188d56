import polars as pl
import pytest
from django.db import connection
from hypothesis import example, given
from hypothesis import strategies as st

from sources.models import Order, OrderItem
from stats.sql import IsOneOf, rows_with
from tests.stats.sql.values import AWKWARD, texts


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


@given(
    st.lists(texts(has_nul=connection.vendor != "postgresql"), unique=True),
    st.sampled_from([0, 1_500]),
)
@example(AWKWARD, 1_500)
def test_a_list_of_any_length_finds_just_its_own_texts(sql_mode, keys, absent):
    Order.objects.all().delete()
    Order.objects.bulk_create(Order(order_id=key) for key in [*keys, None])
    for own in (keys, keys[::2]):
        wanted = [*own, *(f"no such key {number}" for number in range(absent))]
        for values in (wanted, pl.Series(wanted, dtype=pl.String)):
            found = rows_with(Order.objects.values_list("order_id", flat=True), "order_id", values)
            assert sorted(found) == sorted(own)
