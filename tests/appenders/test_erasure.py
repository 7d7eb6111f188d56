import pytest
from django.core.management import CommandError

from sources.models import UserAction
from stats.visitors import daily_sets
from tests.appenders.histories import view
from tests.counting import command, count_all, figures

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("words", "gone", "kept"),
    [
        (["--user", 777001], ["777001", "203.0.113.1", "203.0.113.2", "garbled"], ["198.51.100.9"]),
        (
            ["--ip", "::ffff:203.0.113.1"],
            ["203.0.113.1"],
            ["777001", "203.0.113.2", "198.51.100.9"],
        ),
    ],
)
def test_a_person_leaves_history_and_no_total_changes(words, gone, kept):
    view(user_id=777001, ip_address="203.0.113.1:443")
    view(user_id=777001, ip_address="203.0.113.2", issue_date="2026-10-05T10:00:00Z")
    view(user_id=777001, ip_address="garbled")
    view(user_id=8, ip_address=" 203.0.113.1, 10.0.0.1")
    view(ip_address="198.51.100.9, 203.0.113.1")
    count_all()
    before = figures(), daily_sets("IP"), daily_sets("USER")

    command("erase", *words)
    history = str(list(UserAction.objects.values_list("user_id", "ip_address")))
    assert [text for text in gone + kept if text in history] == kept
    command("appender", "verify", "--all")
    command("appender", "rebuild", "--all", "--noinput")
    assert (figures(), daily_sets("IP"), daily_sets("USER")) == before


def test_what_is_no_address_is_refused():
    with pytest.raises(CommandError, match="not an IP address"):
        command("erase", "--ip", "example.com")
