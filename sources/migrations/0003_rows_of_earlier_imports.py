"""Works out, for the imports of 0.1.0, what an import now notes as it runs."""

from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import Count
from pyroaring import BitMap64

MODELS = {
    "actions": "UserAction",
    "orders": "Order",
    "order-items": "OrderItem",
    "carts": "Cart",
    "ratings": "Rating",
    "post-views": "PostView",
}
HASH_BYTES = 8
ROWS_A_QUERY = 100_000


def _ids_by_import(rows: Any) -> dict[int, BitMap64]:
    found: dict[int, BitMap64] = defaultdict(BitMap64)
    imported = rows.exclude(import_id=None).order_by("pk").values_list("pk", "import_id")
    after = 0
    while batch := list(imported.filter(pk__gt=after)[:ROWS_A_QUERY]):
        for after, number in batch:
            found[number].add(after)
    return found


def _with_gone_rows(
    rows: Any, present: BitMap64, count: int, after: int, used: BitMap64
) -> BitMap64:
    """Rows that were pruned or deleted had the free ids among, before and after the others."""
    ids, gone = BitMap64(present), count - len(present)
    first = present.min() if present else after + 1
    low = max(first - gone, after + 1 if after < first else 1)
    high = (present.max() if present else after) + 1
    while len(ids) < count:
        taken = BitMap64(rows.filter(pk__gte=low, pk__lt=high).values_list("pk", flat=True))
        free = BitMap64(range(low, high)) - taken - used
        ids |= free[max(0, len(free) - (count - len(ids))) :]
        low, high = high, high + count - len(ids)
    used |= ids
    return ids


def _columns(rows: Any, number: int, ids: BitMap64) -> str:
    """Those that the file surely had."""
    names = {field.name for field in rows.model._meta.fields} - {"id", "import_id", "created_at"}
    own = rows.filter(import_id=number, pk__range=(ids.min(), ids.max()))
    counts = own.aggregate(**{f"{name}_count": Count(name) for name in names})
    return " ".join(sorted(name for name in names if counts[f"{name}_count"]))


def _packed(ids: BitMap64) -> bytes:
    ids.run_optimize()
    return ids.serialize()


def _overlapped(record: Any, earlier: list[Any]) -> list[Any] | None:
    """The imports whose rows a file held, where its count of known rows leaves no doubt."""

    def days(each: Any) -> tuple[str, str]:
        return each.summary.get("first_day", ""), each.summary.get("last_day", "")

    first, last = days(record)
    within = [
        e for e in earlier if e.kind == record.kind and first <= days(e)[0] <= days(e)[1] <= last
    ]
    is_certain = record.kind != "sales" and sum(e.rows for e in within) == record.summary["known"]
    return within if is_certain else None


def note_rows(apps: Any, schema_editor: Any) -> None:
    def table(name: str) -> Any:
        return apps.get_model("daytally_sources", name).objects.using(
            schema_editor.connection.alias
        )

    records = list(table("Import").exclude(state="undone").order_by("pk"))
    own: dict[int, dict[str, BitMap64]] = defaultdict(dict)
    for kind, name in MODELS.items():
        if not (writers := [record for record in records if kind in record.after_ids]):
            continue
        rows, used = table(name), BitMap64()
        present = _ids_by_import(rows)
        for record in writers:
            blocks = table("Fingerprints").filter(record=record, kind=kind).order_by("pk")
            hashes = blocks.values_list("pk", "hashes").iterator(1)
            sizes = {pk: len(packed) // HASH_BYTES for pk, packed in hashes}
            count, after = sum(sizes.values()), record.after_ids[kind]
            ids = own[record.pk][kind] = _with_gone_rows(
                rows, present[record.pk], count, after, used
            )
            columns = _columns(rows, record.pk, ids) if ids and record.kind == kind else ""
            start = 0
            for pk, size in sizes.items():
                blocks.filter(pk=pk).update(ids=_packed(ids[start : start + size]), columns=columns)
                start += size
    for at, record in enumerate(records):
        overlapped = _overlapped(record, records[:at]) if record.summary.get("known") else []
        if overlapped is None and record.kind != "items":
            record.reading["overlap_unknown"] = True
        if record.kind == "sales":
            record.reading["order_prefix"] = "none"
        for holder in [record, *(overlapped or [])]:
            for kind, ids in own[holder.pk].items():
                if ids:
                    table("HeldRows").create(record=record, kind=kind, ids=_packed(ids))
        items = table("Item").filter(import_id=record.pk) if record.kind == "items" else ()
        if entries := [[i.item_type, i.item_id, [i.code, i.name], None] for i in items]:
            table("Naming").create(record=record, entries=entries)
        record.save(update_fields=["reading"])
    for record in table("Import").all():
        has_upload = table("UploadPart").filter(record=record).exists()
        if has_upload or record.summary.get("rejected_file"):
            record.expires_at = record.created_at + timedelta(days=7 if has_upload else 30)
            record.save(update_fields=["expires_at"])


class Migration(migrations.Migration):
    dependencies = [("daytally_sources", "0002_held_rows_and_setup_problems")]

    operations = [migrations.RunPython(note_rows, hints={"model_name": "import"})]
