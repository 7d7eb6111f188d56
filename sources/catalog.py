"""Looking items up in the catalog, and giving ids to new codes."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from django.db import models
from xxhash import xxh3_64_intdigest

from sources.database import connection_of, rows_with
from sources.models import Cart, Item, OrderItem, PostView, Rating, UserAction
from sources.models.catalog import MAX_ITEM_TYPE

# Far above any shop's own ids, and below 2**53, so that JavaScript holds them exactly.
FIRST_GENERATED_ID = 2**52

Code = tuple[str, str]  # item type, code


@dataclass(frozen=True)
class ItemColumn:
    """Where a table keeps its item's id, and the item's type if the table has no column for it."""

    name: str
    item_type: str | None = None


ITEM_COLUMNS: dict[type[models.Model], ItemColumn] = {
    UserAction: ItemColumn("item_id"),
    Rating: ItemColumn("item_id"),
    OrderItem: ItemColumn("product_id", "product"),
    Cart: ItemColumn("product_id", "product"),
    PostView: ItemColumn("post_id", "post"),
}


def generated_id(*parts: str) -> int:
    """The same id for the same parts on every node, so that writers need not take turns."""
    return FIRST_GENERATED_ID + xxh3_64_intdigest("\0".join(parts).encode()) % FIRST_GENERATED_ID


def clean_type(item_type: str | None) -> str | None:
    cleaned = (item_type or "").strip().lower()
    return cleaned if 0 < len(cleaned) <= MAX_ITEM_TYPE else None


def names(item_type: str, item_ids: Iterable[int]) -> dict[int, str]:
    """The name, else the code, of each of these items that the catalog has."""
    items = rows_with(Item.objects.filter(item_type=item_type), "item_id", item_ids)
    return {item.item_id: str(item) for item in items}


def find_ids(codes: Collection[Code]) -> dict[Code, int]:
    """The ids of the known codes. Where a code has two, the shop's own wins."""
    items = Item.objects.order_by("-item_id").values_list("item_type", "code", "item_id")
    found = rows_with(items, "code", {code for _, code in codes})
    return {(item_type, code): item_id for item_type, code, item_id in found}


def resolve(codes: Collection[Code]) -> dict[Code, int]:
    """The id of each code. New codes join the catalog."""
    ids = find_ids(codes)
    new = {code: generated_id(*code) for code in sorted(codes) if code not in ids}
    Item.objects.bulk_create(
        (Item(item_type=kind, code=code, item_id=item_id) for (kind, code), item_id in new.items()),
        batch_size=1000,
        ignore_conflicts=True,
    )
    return ids | new


def changes(entries: Iterable[Item], *, rename: bool = True) -> list[Item]:
    """The entries that say something new, completed from the catalog. Later entries win."""
    entries = list(entries)
    ids = find_ids([(e.item_type, e.code or "") for e in entries if e.item_id is None])
    merged: dict[tuple[str, int], Item] = {}
    for entry in entries:
        if entry.item_id is None:
            code = (entry.item_type, entry.code or "")
            entry.item_id = ids.get(code) or generated_id(*code)
        merged[entry.item_type, entry.item_id] = entry
    for item_type in {item_type for item_type, _ in merged}:
        wanted = [item_id for kind, item_id in merged if kind == item_type]
        for known in rows_with(Item.objects.filter(item_type=item_type), "item_id", wanted):
            entry = merged[item_type, known.item_id]
            entry.code = entry.code or known.code
            entry.name = (entry.name or known.name) if rename else (known.name or entry.name)
            if (entry.code, entry.name) == (known.code, known.name):
                del merged[item_type, known.item_id]
    return [merged[key] for key in sorted(merged)]


def save(changed: list[Item]) -> None:
    names_its_key = connection_of(Item).features.supports_update_conflicts_with_target
    Item.objects.bulk_create(
        changed,
        batch_size=1000,
        update_conflicts=True,
        update_fields=["code", "name"],
        unique_fields=["item_type", "item_id"] if names_its_key else None,
    )
