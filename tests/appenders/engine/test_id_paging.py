"""Whether an integer page token is the row's id."""

import pytest
from django.core.management import CommandError

from appenders import Appender
from appenders.scheduling.scheduler import tick
from tests.appenders.histories import DAY
from tests.appenders.models import Entry
from tests.appenders.own_appenders import AT_NOON, Signups, sign_up
from tests.counting import command, count_all, figures

ENTRIES = f"{DAY} / entry / ALL"


class Entries(Appender):
    """Its page token is a number of its own."""

    name = "entry"
    model = Entry
    statistics = ["entry"]

    def get_value_list(self, page_token):
        return list(Entry.objects.filter(number__gt=page_token).order_by("number")[:2])

    def extract_new_last_page_token(self, values, current_token):
        return values[-1].number

    def add_data_records(self, records, increments):
        for entry in records:
            increments.add(self.business_date(entry), "entry")


def enter(numbers_by_id):
    for row_id, number in numbers_by_id.items():
        Entry.objects.create(id=row_id, number=number, created_at=AT_NOON)


def assert_counted_without_marks(count):
    assert figures() == {ENTRIES: count}
    assert f"no difference in {count} row(s)" in command("appender", "verify", "entry")
    with pytest.raises(CommandError, match="count them twice"):
        command("appender", "reload", "entry")


def test_a_number_that_is_not_the_id_gives_no_marks_even_where_the_two_meet(use):
    use(Entries)
    enter({7: 1, 8: 2})
    count_all()
    enter({9: 9})
    count_all()
    assert_counted_without_marks(3)


@pytest.mark.parametrize("later", [{6: 4, 7: 5}, {3: 5, 6: 6}], ids=["behind", "a late id"])
def test_a_number_that_starts_out_as_the_id_counts_each_row_once_when_they_part(use, later):
    use(Entries)
    enter({1: 1, 2: 2} | ({4: 4} if 3 in later else {3: 3}))
    count_all()
    enter(later)
    count_all()
    tick()
    assert_counted_without_marks(5)


def test_amid_a_reload_the_marks_are_not_given_up(use):
    use(Entries)
    enter({1: 1, 3: 3, 4: 4})
    count_all()
    command("appender", "reload", "entry")
    enter({9: 2})
    with pytest.raises(CommandError, match="not the id of row 9"):
        count_all()
    assert figures() == {ENTRIES: 3}


def test_a_class_may_state_that_its_token_is_no_id(use):
    use(type("Stated", (Entries,), {"token_is_id": False}))
    enter({1: 1, 2: 2})
    count_all()
    assert_counted_without_marks(2)


def test_the_default_reading_refuses_a_token_that_would_skip_rows(use):
    class Skipping(Signups):
        def extract_new_last_page_token(self, values, current_token):
            return values[-1].id + 5

    use(Skipping)
    sign_up("free", id=1)
    with pytest.raises(CommandError, match="not the id of row 1"):
        count_all()
    assert figures() == {}


def test_a_hook_is_asked_about_stored_rows_only(use):
    asked = []

    class Curious(Entries):
        def extract_new_last_page_token(self, values, current_token):
            asked.extend(entry.id for entry in values)
            return values[-1].number

    use(Curious)
    enter({1: 1, 2: 2})
    command("check")
    count_all()
    assert set(asked) == {1, 2}
