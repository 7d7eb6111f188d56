"""Which history rows each import holds. A row goes when the last import that holds it is undone."""

from django.db.models import QuerySet
from pyroaring import BitMap64

from sources.models import HeldRows, Import


def packed(ids: BitMap64) -> bytes:
    ids.run_optimize()
    return ids.serialize()


def unpacked(ids: bytes | memoryview) -> BitMap64:
    return BitMap64.deserialize(bytes(ids))


def hold(number: int, kind: str, ids: BitMap64) -> None:
    if ids:
        HeldRows.objects.create(record_id=number, kind=kind, ids=packed(ids))


def held(record: Import, kind: str) -> BitMap64:
    batches = record.held_rows.filter(kind=kind).values_list("ids", flat=True)
    return BitMap64().union(BitMap64(), *map(unpacked, batches))


def heirs(record: Import, kind: str, ids: BitMap64) -> dict[int, BitMap64]:
    """Of these rows, those that other imports hold, each under the earliest of them."""
    found: dict[int, BitMap64] = {}
    left = BitMap64(ids)
    others = HeldRows.objects.filter(kind=kind).exclude(record=record).order_by("record")
    for heir, batch in others.values_list("record", "ids").iterator(chunk_size=100):
        if shared := left & unpacked(batch):
            found.setdefault(heir, BitMap64()).update(shared)
            left -= shared
    return found


def release(batches: QuerySet[HeldRows], ids: BitMap64) -> None:
    for pk, batch in list(batches.values_list("pk", "ids")):
        if (before := unpacked(batch)) & ids:
            batches.filter(pk=pk).update(ids=packed(before - ids))
