"""Names items from the catalog."""

import polars as pl

from dashboard.labels import item_type_label
from sources.models import Item
from stats import sql
from stats.queries.rankings import ITEM_KEY
from stats.sql.frames import read_frame


def named(items: pl.DataFrame) -> pl.DataFrame:
    """Adds each item's `code`, and its `name`: the catalog's, else its code, else type and id."""
    listed = Item.objects.filter(
        sql.IsOneOf("item_id", items["item_id"].unique()),
        item_type__in=set(items["item_type"].unique()),
    )
    catalog = read_frame(listed, [*ITEM_KEY, "code", "name"])
    return items.join(catalog, on=ITEM_KEY, how="left", maintain_order="left").with_columns(
        name=pl.coalesce(
            pl.col("name").replace("", None),
            pl.col("code").replace("", None),
            pl.format("{} {}", item_type_labels(items["item_type"]), "item_id"),
        )
    )


def item_type_labels(item_types: pl.Series) -> pl.Series:
    return item_types.replace({each: item_type_label(each) for each in item_types.unique()})
