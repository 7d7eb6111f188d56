"""Importing adds only what is new, and can be taken back."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import or_

import pytest
import time_machine
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from sources.importing import jobs
from sources.importing.importers import history
from sources.models import Fingerprints, Import, Item, Order, PostView, UserAction
from sources.recorders import record_cart, record_item
from stats.sql import inserting
from tests.counting import assert_figures, command, count_all, figures, insert
from tests.sources.stored import log_line, stored, undo


def views(*days):
    return "issue_date,action_type\n" + "".join(f"2025-10-{day:02},PAGE_VIEW\n" for day in days)


def days_stored():
    return Counter(time.day for time in stored(UserAction, "issue_date"))


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr("sources.importing.formats.table.ROWS_PER_FRAME", 3)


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
    assert not jobs.has_waiting_work()
    with time_machine.travel(timezone.now() + Import.LEASE):
        jobs.run_waiting_work()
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


WIDE = [
    {"id": "1", "issue_date": "2025-10-01 10:00", "action_type": "PAGE_VIEW", "user_id": "7"},
    {"id": "2", "issue_date": "2025-10-01 10:00", "action_type": "PAGE_VIEW", "user_id": ""},
    {"id": "3", "issue_date": "2025-10-01 10:00", "action_type": "PAGE_VIEW", "user_id": "8"},
    {"id": "4", "issue_date": "2025-10-02 10:00", "action_type": "CLICK", "user_id": "7"},
]
EVERYWHERE = {"url": "/a?token=1", "created_at": "2025-09-01", "item_type": "p", "item_code": "M"}


def export(*columns, rows=WIDE):
    lines = [columns, *([(row | EVERYWHERE)[name] for name in columns] for row in rows)]
    return "".join(",".join(line) + "\n" for line in lines)


@pytest.mark.parametrize("is_wider_first", [False, True])
@pytest.mark.parametrize("more", ["id", "user_id", "url", "created_at", "item_code"])
@pytest.mark.parametrize("base", ["issue_date", "url"])
def test_the_same_rows_with_one_more_column_add_nothing(load, base, more, is_wider_first):
    columns = [base, "action_type", "item_type"]
    # Rows with no time count today, so they are not those that an earlier file dated.
    if more in columns or (more == "created_at" and base == "url" and is_wider_first):
        more = "user_id"
    first, second = sorted([columns, [*columns, more]], key=len, reverse=is_wider_first)
    load("actions", export(*first, rows=WIDE[:3]))
    assert "Already imported: 3" in load("actions", export(*second))
    assert stored(UserAction, "action_type") == ["PAGE_VIEW"] * 3 + ["CLICK"]


def test_rows_that_differ_in_a_column_of_both_files_are_different_rows(load):
    columns = ("issue_date", "action_type", "user_id")
    load("actions", export(*columns, rows=WIDE[1:2]))
    load("actions", export(*columns, rows=WIDE[:1]))
    load("actions", export(*columns, "url", rows=WIDE[2:3]))
    assert stored(UserAction, "user_id") == [None, 7, 8]


def test_each_earlier_batch_is_read_once_however_the_files_are_sorted(load):
    days = [1 + number * 7 % 28 for number in range(90)]
    load("actions", views(*days))
    with CaptureQueriesContext(connection) as queries:
        assert "Already imported: 90" in load("actions", views(*reversed(days)))
    reads = [q["sql"] for q in queries if q["sql"].startswith("SELECT") and "hashes" in q["sql"]]
    assert 0 < len(reads) <= 30
    assert sum(sql.rpartition(" IN (")[2].count(",") + 1 for sql in reads) == 30


def test_undo_keeps_the_rows_that_a_later_import_holds(transactional_db, load):
    load("access-log", log_line(day=1) + log_line(day=2))
    load("access-log", log_line(day=2) + log_line(day=3))
    count_all()
    assert "1 rows went.\n  1 rows stay" in undo(0)
    assert days_stored() == {2: 1, 3: 1}
    assert_figures("* / page_view / ALL = 2")
    assert stored(Import, "state", "rows")[1] == ("done", 2)
    assert "Added: 1 actions" in load("access-log", log_line(day=1) + log_line(day=2))
    undo(1)
    assert days_stored() == {1: 1, 2: 1}
    command("appender", "verify", "--all")


@settings(max_examples=25)
@given(st.lists(st.lists(st.integers(1, 3), max_size=5) | st.integers(0, 5), max_size=6))
def test_after_any_imports_and_undos_history_has_what_the_remaining_files_hold(load, steps):
    UserAction.objects.all().delete()
    Import.objects.all().delete()
    files = {}
    for step in steps:
        if isinstance(step, list):
            load("actions", views(*step))
            files[Import.objects.latest("pk").pk] = Counter(step)
        elif files:
            number = list(files)[step % len(files)]
            command("import_history", "undo", number)
            del files[number]
        assert days_stored() == reduce(or_, files.values(), Counter())


@pytest.mark.parametrize("kind", ["actions", "sales"])
def test_undo_works_after_one_row_was_deleted_by_sql(transactional_db, load, kind):
    sales = "Order,Date,SKU,Qty,Price\n1,2025-10-01,A,1,5\n2,2025-10-02,A,1,7\n"
    load(kind, views(1, 2, 3) if kind == "actions" else sales, "--currency", "USD")
    count_all()
    (UserAction if kind == "actions" else Order).objects.earliest("id").delete()
    undo(0)
    assert (figures(), UserAction.objects.count(), Order.objects.count()) == ({}, 0, 0)
    command("appender", "verify", "--all")


def test_undo_works_after_an_explicit_high_id(transactional_db, load):
    insert("actions", {"id": 5_000_000, "issue_date": "2025-10-09", "action_type": "PAGE_VIEW"})
    load("actions", views(1, 2))
    count_all()
    assert "2 rows went" in undo(0)
    assert days_stored() == {9: 1}
    assert_figures("* / page_view / ALL = 1")


def test_an_import_knows_its_rows_among_those_of_other_writers(load, monkeypatch):
    def write_with_a_gap(model, rows, write=inserting.insert):
        write(model, rows[:1])
        insert("actions", {"issue_date": "2025-10-09", "action_type": "PAGE_VIEW"})
        write(model, rows[1:])

    monkeypatch.setattr(inserting, "insert", write_with_a_gap)
    load("actions", views(1, 2, 3, 4, 5))
    undo(0)
    assert days_stored() == {9: 2}


def test_undo_takes_back_catalog_names(load):
    def names():
        return dict(stored(Item, "code", "name"))

    header = "item_type,code,name\n"
    record_item("product", code="A", name="Own")
    load("items", header + "product,A,First\nproduct,B,First\nproduct,C,First\nproduct,D,First\n")
    load("items", header + "product,A,Second\nproduct,B,First\n")
    record_item("product", code="D", name="Renamed since")
    undo(0)
    assert names() == {"A": "Second", "B": "First", "D": "Renamed since"}
    record_cart("c", "ADD", item_code="B")
    undo(1)
    assert names() == {"A": "Own", "B": "", "D": "Renamed since"}


def test_after_prune_and_a_rebuild_from_scratch_a_file_goes_in_again(transactional_db, load):
    today = timezone.now().strftime("%Y-%m-%d")
    content = views(1, 2) + f"{today},PAGE_VIEW\n"
    load("actions", content)
    count_all()
    before = figures()
    command("prune", "--older-than", 1)
    command("appender", "rebuild", "user_action", "--from-scratch", "--noinput")
    assert "Added: 2 actions" in load("actions", content)
    count_all()
    assert figures() == before


def test_an_import_and_an_undo_do_not_run_side_by_side(load):
    load("actions", views(1))
    load("actions", views(2))
    later = Import.objects.filter(pk=Import.objects.latest("pk").pk)
    later.update(state="importing", due_at=timezone.now() + Import.LEASE)
    with pytest.raises(CommandError, match="is running"):
        undo(0)
    later.update(state="undoing", due_at=None)
    with pytest.raises(CommandError, match="being undone"):
        load("actions", views(3))
    undo(1)
    assert days_stored() == {1: 1}
