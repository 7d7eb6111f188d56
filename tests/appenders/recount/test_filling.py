"""A statistic that joins an appender is filled from the rows counted before."""

import pytest

from appenders import Statistic
from tests.appenders.histories import DAY
from tests.appenders.own_appenders import Signups, sign_up
from tests.counting import all_time, command, count_all, figures, sums_of_days


class WithLengths(Signups):
    statistics = ["signup", Statistic("length", cap=1, fills_from_history=True)]

    def add_data_records(self, records, increments):
        super().add_data_records(records, increments)
        for signup in records:
            increments.add(self.business_date(signup), "length", len(signup.plan))


@pytest.mark.parametrize(
    "first",
    [["verify"], ["rebuild", "--noinput"], ["rebuild", "--noinput", "--from", DAY], ["reload"]],
)
def test_each_row_counts_once_in_it_whatever_is_done_first(use, first):
    use(Signups)
    sign_up("pro", "pro", "free")
    count_all()
    use(WithLengths)
    sign_up("team", "max")
    command("appender", first[0], "signup", *first[1:])
    count_all()
    count_all()
    lengths = {key: value for key, value in figures().items() if "length" in key}
    assert lengths == {f"{DAY} / length / 3": 3, f"{DAY} / length / OTHER": 2}
    assert (figures()[f"{DAY} / signup / pro"], all_time()) == (2, sums_of_days())
    command("appender", "verify", "signup")
