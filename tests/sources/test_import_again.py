"""Importing adds only what is new, and can be taken back."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
import time_machine
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from sources import background
from sources.importing import history
from sources.models import Fingerprints, Import, Item, PostView, UserAction
from tests.counting import command, count_all, figures
from tests.sources.stored import stored


def views(*days):
    return "issue_date,action_type\n" + "".join(f"2025-10-{day:02},PAGE_VIEW\n" for day in days)


def days_stored():
    return Counter(time.day for time in stored(UserAction, "issue_date"))


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr("sources.importing.table.ROWS_PER_FRAME", 3)


def test_the_same_file_gzipped_or_grown_adds_only_its_new_lines(load):
    load("actions", views(1, 1, 2, 1))
    assert "Already imported: 4" in load("actions", views(1, 1, 2, 1), gzipped=True)
    load("actions", views(1, 1, 2, 1, 1, 3))
    assert days_stored() == {1: 4, 2: 1, 3: 1}


@given(st.lists(st.lists(st.integers(1, 4), max_size=8), max_size=3))
def test_a_line_is_stored_as_often_as_the_file_with_most_of_it_has_it(load, files):
    UserAction.objects.all().delete()
    Import.objects.all().delete()
    expected = Counter()
    for days in files:
        load("actions", views(*days))
        expected |= Counter(days)
    assert days_stored() == expected


def test_equal_rows_without_a_time_in_different_files_are_different_rows(load):
    for terms in ("1\n2\n", "1\n2\n2\n", "3\n2\n"):
        load("post-views", f"term_ids\n{terms}")
    assert stored(PostView, "term_ids") == ["1", "2", "2", "3", "2"]


def test_an_interrupted_import_goes_on_where_it_stopped(load, monkeypatch):
    def insert_until_day_four(model, rows, import_id, insert=history.insert):
        ids = insert(model, rows, import_id)
        if 4 in rows["issue_date"].dt.day():
            raise KeyboardInterrupt
        return ids

    with monkeypatch.context() as patch:
        patch.setattr(history, "insert", insert_until_day_four)
        with pytest.raises(CommandError, match="Interrupted"):
            load("actions", views(1, 1, 1, 1, 4))
    assert stored(Import, "state", "rows") == [("failed", 3)]
    load("actions", views(1, 1, 1, 1, 4))
    assert days_stored() == {1: 4, 4: 1}


def test_a_killed_import_is_shown_as_stopped_after_a_while(load, monkeypatch):
    left_behind = []
    monkeypatch.setattr(history, "hold", lambda *_: left_behind.append(Import.objects.get()))
    load("actions", views(1))
    assert stored(Import, "state", "due_at") == [("done", None)]
    left_behind[0].save()
    assert not background.has_waiting_work()
    with time_machine.travel(timezone.now() + Import.LEASE):
        background.run_waiting_work()
    assert stored(Import, "state", "due_at") == [("failed", None)]
    assert "Run the same command" in Import.objects.get().error


def test_two_imports_of_one_file_at_once_store_it_once(transactional_db, tmp_path):
    path = tmp_path / "views.csv"
    path.write_text(views(*[1, 2, 3] * 20))

    def run(_):
        command("import_history", "actions", path)
        connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, range(2)))
    assert days_stored() == {1: 20, 2: 20, 3: 20}


def test_pruned_rows_do_not_come_back(transactional_db, load):
    load("actions", views(1, 2))
    count_all()
    command("prune", "--older-than", 1)
    load("actions", views(2, 3))
    assert days_stored() == {3: 1}
    with pytest.raises(CommandError, match="pruned"):
        command("import_history", "undo", Import.objects.earliest("id").pk)
    assert stored(Import, "state") == ["done", "done"]


def test_a_dry_run_reports_and_writes_nothing(load, settings):
    content = "issue_date,action_type,item_type,item_code\n2025-10-01,A,product,NEW\nbad,A,,\n"
    printed = load("actions", content, "--dry-run")
    assert "Would add: 1 actions" in printed
    assert "line 3" in printed
    assert not any(model.objects.exists() for model in (UserAction, Import, Item, Fingerprints))
    assert not settings.DAYTALLY_DATA_DIR.exists()


def test_undo_takes_the_statistics_back_and_frees_the_file(transactional_db, load):
    load("actions", views(9))
    count_all()
    before = figures()
    load("actions", views(2, 2), "--time-zone", "UTC")
    count_all()
    record = Import.objects.latest("id")
    assert (record.rows, record.options) == (2, {"time_zone": "UTC"})
    with pytest.raises(CommandError, match=f"another time zone.*undo {record.pk}"):
        load("actions", views(2, 2), "--time-zone", "Asia/Tokyo")

    assert "2 rows went" in command("import_history", "undo", record.pk)
    assert figures() == before
    with pytest.raises(CommandError, match="nothing to undo"):
        command("import_history", "undo", record.pk)
    load("actions", views(2, 2), "--time-zone", "Asia/Tokyo")
    count_all()
    assert figures()["2025-10-01 / page_view / ALL"] == 2
    assert "2025-10-02 / page_view / ALL" not in figures()


@pytest.mark.parametrize("number", ["77", "x", "9" * 30])
def test_undo_of_an_unknown_import_says_so(db, number):
    with pytest.raises(CommandError, match="no import"):
        command("import_history", "undo", number)
