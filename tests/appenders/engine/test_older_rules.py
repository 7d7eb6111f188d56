"""An appender whose rules change: version 1 adds 1 for a sign-up, and version 2 adds 10."""

import pytest
from django.core.management import CommandError

from appenders import Reject
from appenders.checks import check_appenders
from stats.models import DailyStatistic
from tests.appenders.histories import status_of
from tests.appenders.models import Signup
from tests.appenders.own_appenders import Signups, sign_up
from tests.appenders.recount.test_undo import by_day, march, withdraw
from tests.counting import command, count_all


class Before(Signups):
    def to_data_record(self, value):
        if value.plan == "odd":
            raise Reject("odd")
        return value


class After(Signups):
    rules_version = 2

    def add_data_records(self, records, increments):
        for signup in records:
            increments.add(self.business_date(signup), "signup", "a", 10)


def sign_up_on(*days):
    return [sign_up("a", created_at=march(day))[0].pk for day in days]


def labelled():
    return [int(day[-2:]) for day in status_of("signup")["older_rules_days"]]


def values():
    return by_day("signup / a")


def rebuild(*options):
    return command("appender", "rebuild", "signup", "--noinput", *options)


@pytest.fixture
def ids(use):
    use(Before)
    ids = sign_up_on(1, 2, 3)
    sign_up("odd", created_at=march(9))
    count_all()
    assert labelled() == []
    use(After)
    return ids


def test_a_fresh_install_is_never_labelled(use):
    use(After)
    assert labelled() == []
    sign_up_on(1)
    count_all()
    assert labelled() == []
    assert command("appender", "verify", "signup") == "signup: no difference in 1 row(s).\n"


def test_old_days_keep_figures_and_label_through_new_rows_reload_and_retry(ids):
    sign_up_on(3, 4)
    assert labelled() == [1, 2, 3]
    command("appender", "retry", "signup")
    command("appender", "reload", "signup")
    count_all()
    assert values() == {1: 1, 2: 1, 3: 11, 4: 10, 9: 10}
    assert labelled() == [1, 2, 3]
    assert "3 day(s) were counted under older rules (2025-03-01..2025-03-03)" in command(
        "appender", "status"
    )


def test_a_rebuild_clears_the_days_that_it_covers(ids):
    printed = rebuild("--from", "2025-03-02", "--to", "2025-03-02")
    assert "older rules (2025-03-01, 2025-03-03)" in printed
    assert (values(), labelled()) == ({1: 1, 2: 10, 3: 1}, [1, 3])
    rebuild()
    assert (values(), labelled()) == ({1: 10, 2: 10, 3: 10}, [])
    assert "no difference" in command("appender", "verify", "signup")


def test_a_second_change_labels_the_days_of_both_older_versions(ids, use):
    sign_up_on(4)
    count_all()
    use(type("Third", (After,), {"rules_version": 3}))
    assert labelled() == [1, 2, 3, 4]


def test_verify_neither_blames_nor_clears_an_older_day(ids):
    printed = command("appender", "verify", "signup")
    assert "verified only in part" in printed
    assert "would change 3 of their figure(s)" in printed
    assert "no difference" not in printed


def test_verify_still_finds_damage_on_the_other_days(ids):
    sign_up_on(4)
    count_all()
    DailyStatistic.objects.filter(statistic_date="2025-03-04").update(record_value=5)
    with pytest.raises(CommandError, match=r"1 difference.*older rules"):
        command("appender", "verify", "signup")
    with pytest.raises(CommandError, match=r"repairs them\.$"):
        command("appender", "verify", "signup", "--from", "2025-03-04")


def test_an_undo_recounts_only_the_older_days_of_its_rows_and_says_so(ids):
    new = sign_up_on(2, 5)
    count_all()
    (note,) = withdraw(Signup, *new)
    assert "1 day(s) of older rules under today's (2025-03-02)" in note
    assert (values(), labelled()) == ({1: 1, 2: 10, 3: 1}, [1, 3])


def test_an_undo_of_a_deleted_row_recounts_only_its_span(ids):
    Signup.objects.filter(pk=ids[1]).delete()
    withdraw(Signup, ids[1], span=(march(2), march(2)))
    assert (values(), labelled()) == ({1: 1, 3: 1}, [1, 3])


def test_a_version_that_is_no_whole_number_is_explained(use):
    use(type("Wrong", (Signups,), {"rules_version": "2"}))
    assert [message.id for message in check_appenders()] == ["daytally.E012"]
