import json

import pytest
from django.core.management import CommandError
from hypothesis import given, settings
from hypothesis import strategies as st

from sources.models import UserAction
from sources.parsing import pages, stored_urls
from stats import query
from stats.facts.cache import Cache
from stats.facts.layout import Part
from stats.models import FactValues, Visitor
from stats.storage.visitors import daily_sets
from tests.appenders.histories import DAY, view
from tests.counting import assert_figures, command, count_all, figures
from tests.sources.parsing.test_countries import country_file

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


def test_a_whole_network_goes_and_stays_one_visitor_with_two_addresses():
    for address in ["2001:db8:1:2::a", "[2001:db8:1:2::b]:443", "2001:db8:1:3::a"]:
        view(ip_address=address)
    count_all()
    before = figures()
    view(ip_address="2001:db8:1:2::b")  # not yet counted
    command("erase", "--ip", "2001:db8:1:2::ffff")
    kept = UserAction.objects.filter(ip_address__contains="db8").values_list("ip_address")
    assert list(kept) == [("2001:db8:1:3::a",)]
    assert figures() == before
    count_all()
    assert_figures(f"{DAY} / visitor / ALL = 2\n{DAY} / unique_visitor / IP = 3")
    command("appender", "verify", "--all")


@pytest.mark.parametrize("text", [None, "pc7.office.example", "unknown, 203.0.113.1"])
def test_a_visitor_without_an_address_stays_one_visitor(text):
    view(user_id=5, ip_address=text)
    view(user_id=5, ip_address="203.0.113.1")
    count_all()
    command("erase", "--user", 5)
    assert not UserAction.objects.filter(ip_address__regex="pc7|203.0").exists()
    command("appender", "verify", "--all")
    assert query("visitors").rows == [{"visitors": 2}]


def test_a_row_keeps_the_country_that_it_was_counted_under(settings, tmp_path):
    view(ip_address="8.8.8.8", user_id=5)
    view(ip_address="8.8.8.8", user_id=5, issue_date=f"{DAY}T15:00:00Z", country="fr")
    count_all()
    settings.DAYTALLY_COUNTRY_FILE = tmp_path / "newer.mmdb"
    settings.DAYTALLY_COUNTRY_FILE.write_bytes(country_file({"country_code": "VN"}))
    view(ip_address="8.8.4.4", user_id=5)  # not yet counted
    command("erase", "--user", 5)
    countries = UserAction.objects.order_by("id").values_list("country", flat=True)
    assert list(countries) == ["US", "fr", "VN"]
    count_all()
    command("appender", "verify", "--all")
    command("appender", "rebuild", "visit", "--noinput")
    assert [row["country"] for row in query("visits", "country").rows] == ["FR", "US", "VN"]


@pytest.mark.parametrize("is_pruned", [False, True])
def test_search_words_and_properties_leave_history_and_facts(settings, is_pruned):
    settings.DAYTALLY_SEARCH_PARAMETERS = ["q"]
    day = {"issue_date": "2025-03-01T10:00:00Z"}
    for address, words in [("1", "secret"), ("1", "mug"), ("2", "mug")]:
        seen = {"url": f"/find?q={words}", "properties": json.dumps({"about": words})}
        view(ip_address=f"203.0.113.{address}", **seen, **day)
    count_all()
    if is_pruned:
        command("prune", "--older-than", 30)
    digests = set(Visitor.objects.exclude(address=None).values_list("address", flat=True))

    command("erase", "--ip", "203.0.113.1")
    assert query("visits,page_views", "search,property:about").rows == [
        {"search": "mug", "property:about": "mug", "visits": 1, "page_views": 1},
        {"search": None, "property:about": None, "visits": 1, "page_views": 2},
    ]
    chunks = Cache(2**20).get(list(FactValues.objects.values_list("pk", flat=True)), Part.VALUES)
    stored = str([*UserAction.objects.values(), *(chunk.texts.to_list() for chunk in chunks)])
    assert "mug" in stored
    assert "secret" not in stored
    assert Visitor.objects.filter(address__in=digests).count() == 1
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
