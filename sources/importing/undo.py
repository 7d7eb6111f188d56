"""Taking an import back, with its statistics."""

from contextlib import ExitStack

from pyroaring import BitMap64

from sources.importing.problems import CannotImport
from sources.importing.turns import turn
from sources.models import HISTORY_KINDS, Import, Item
from sources.signals import CannotWithdraw, withdrawing


def undo(record: Import) -> int:
    """Returns how many rows went. If it is interrupted, running it again finishes it."""
    this = Import.objects.filter(pk=record.pk)
    with turn():  # from here on, a run that is still going adds nothing
        record.refresh_from_db()
        if not record.can_be_undone:
            raise CannotImport(f"Import {record.pk} has nothing to undo.")
        this.update(state=Import.State.UNDOING)
    querysets = [
        HISTORY_KINDS[kind]._default_manager.filter(pk__gt=after_id, import_id=record.pk)
        for kind, after_id in record.after_ids.items()
    ]
    try:
        if querysets and sum(rows.count() for rows in querysets) < record.rows:
            raise CannotWithdraw("Some of its rows were pruned, and their statistics must stay.")
        with ExitStack() as stack:
            ids = {rows.model: BitMap64(rows.values_list("pk", flat=True)) for rows in querysets}
            withdrawing.send(Import, ids=ids, span=None, stack=stack)
            with turn():
                deleted = sum(rows.delete()[0] for rows in querysets)
                deleted += Item.objects.filter(import_id=record.pk).delete()[0]
                record.fingerprints.all().delete()
                this.update(state=Import.State.UNDONE, error="")
    except CannotWithdraw as refusal:
        state = Import.State.FAILED if record.error else Import.State.DONE
        this.update(state=state)
        raise CannotImport(f"Import {record.pk} cannot be undone. {refusal}") from None
    return deleted
