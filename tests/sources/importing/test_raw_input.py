"""Rejected lines and uploads are raw input, so they are bounded and do not stay."""

from datetime import timedelta
from pathlib import Path

import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.utils import timezone

from sources.importing import jobs, raw_input
from sources.models import Import, UploadPart, UserAction
from tests.counting import command
from tests.sources.stored import log_line

CONTENT = "action_type,user_id\nA,7\nB,ann@example.org\n"


def after(days):
    with time_machine.travel(timezone.now() + timedelta(days=days, minutes=1)):
        if jobs.has_waiting_work():
            jobs.run_waiting_work()
        assert not jobs.has_waiting_work()


@pytest.mark.parametrize(
    "event",
    [
        lambda: command("import_history", "undo", Import.objects.get().pk),
        lambda: command("erase", "--user", 7),
        lambda: after(30),
    ],
    ids=["undo", "erase", "30 days"],
)
def test_rejected_lines_go(transactional_db, load, event):
    load("actions", CONTENT)
    file = Path(Import.objects.get().summary["rejected_file"])
    after(29)
    assert "ann@example.org" in file.read_text()
    event()
    assert not file.exists()
    assert "ann@example.org" not in str(Import.objects.values().get())


def test_the_file_of_rejected_lines_is_bounded(load, monkeypatch):
    monkeypatch.setattr("sources.importing.rejects.MAX_CHARACTERS", 500)
    monkeypatch.setattr("sources.importing.formats.table.ROWS_PER_FRAME", 7)
    printed = load("actions", "action_type,user_id\n" + f"A,{'x' * 30}\n" * 100)
    saved = Path(Import.objects.get().summary["rejected_file"]).read_text().splitlines()
    assert f"Rejected: 100, the first {len(saved) - 1} saved in" in printed
    assert 1 < len(saved) < 10


def test_an_upload_that_nobody_imports_goes_after_seven_days(admin_client):
    form = {"file": SimpleUploadedFile("a.csv", CONTENT.encode()), "kind": "actions"}
    admin_client.post("/admin/daytally_sources/import/add/", form)
    after(6)
    assert UploadPart.objects.exists()
    after(7)
    assert not UploadPart.objects.exists()
    assert Import.objects.values_list("state", "summary").get() == ("discarded", {})


@pytest.mark.django_db
def test_the_copy_of_an_upload_that_a_killed_process_left_expires(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with raw_input.working_folder() as folder:
        raw_input.delete_expired()
        assert Path(folder).exists()
        with time_machine.travel(timezone.now() + timedelta(days=2)):
            raw_input.delete_expired()
        assert not Path(folder).exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no full device")
@pytest.mark.parametrize("kind", ["actions", "sales", "access-log"])
def test_a_full_disk_is_one_clear_message(load, monkeypatch, kind):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: Path("/dev/full").open("w+b"))  # noqa: SIM115
    content = {
        "sales": "Order,Date,SKU,Qty,Price\n1,2025-10-01,A,1,5\n",
        "access-log": log_line(),
    }.get(kind, CONTENT)
    with pytest.raises(CommandError, match=r"^\S+: The disk is full\. [^\n]*TMPDIR[^\n]*$"):
        load(kind, content, "--currency", "USD")
    assert not UserAction.objects.exists()
