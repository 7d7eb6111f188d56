import pytest
from django.core.management import CommandError
from hypothesis import given, settings
from hypothesis import strategies as st

from sources.models import UserAction
from sources.parsing import pages, stored_urls
from stats.storage.visitors import daily_sets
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


def test_queries_and_logins_go_from_the_erased_rows_alone():
    links = {
        "url": "https://ann:pw@shop.example/reset?mail=ann&utm_campaign=Fall+Sale&msclkid=77#ann",
        "referrer": "https://mail.example.org/ann/inbox?id=1",
    }
    view(user_id=5, **links)
    view(user_id=6, **links)
    count_all()
    command("erase", "--user", 5)
    assert list(UserAction.objects.order_by("id").values("url", "referrer")) == [
        {
            "url": "https://shop.example/reset?utm_campaign=fall+sale&msclkid=erased",
            "referrer": "https://mail.example.org/",
        },
        links,
    ]
    command("appender", "verify", "--all")


_PIECES = [*"/?#&=@:[]. +%", "https://", "www.", "É", "%20", "%26", "utm_source=", "gclid=", "a"]
_PIECES += ["?ttclid=a", "&fbclid=a", "&utm_term=a", "?pk_campaign=a", "&mtm_source=a", "a@b.cc"]


@settings(max_examples=1000)
@given(st.sampled_from(["", "/", "https://"]), st.lists(st.sampled_from(_PIECES), max_size=12))
def test_a_shortened_link_counts_as_it_did(start, pieces):
    link = start + "".join(pieces)
    assert pages.parse_page(stored_urls.counted_part_of_url(link)) == pages.parse_page(link)
    assert pages.referrer_host(stored_urls.counted_part_of_referrer(link)) == pages.referrer_host(
        link
    )


def test_what_is_no_address_is_refused():
    with pytest.raises(CommandError, match="not an IP address"):
        command("erase", "--ip", "example.com")
