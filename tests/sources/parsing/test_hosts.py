import pytest
from hypothesis import example, given, seed
from hypothesis import strategies as st

from sources.parsing.hosts import named_host
from sources.parsing.own_domains import OwnDomains
from sources.parsing.pages import parse_page, referrer_host
from tests.counting import assert_figures, count_all
from tests.sources.stored import BROWSER

LABELS = st.lists(st.text("abz09éßđ日💩", min_size=1, max_size=6), min_size=1, max_size=4)
SHAPES = st.sampled_from(["{}", "www.{}", "{}.", "me:pw@WWW.{}.:8443"])


def punycode(label):
    return label if label.isascii() else f"xn--{label.encode('punycode').decode()}"


@seed(13)
@given(LABELS, SHAPES, st.sampled_from([str, punycode, lambda label: punycode(label).upper()]))
@example(["💩", "la"], "{}", punycode)
def test_a_setting_a_page_and_a_referrer_spell_a_host_alike(labels, shape, spell):
    host, authority = ".".join(labels), shape.format(".".join(map(spell, labels)))
    url = f"https://{authority}/a?b=//c"
    assert [named_host(authority), named_host(url)] == [host, host]
    assert [parse_page(url).host, referrer_host(url)] == [host, host]
    assert OwnDomains(authority).covers(f"blog.{host}")
    assert not OwnDomains(authority).covers(f"not{host}")


def test_a_domain_that_counts_may_also_use_the_tracker(db, client, settings):
    settings.DAYTALLY_DOMAINS = ["xn--ls8h.la"]
    view = {"action_type": "PAGE_VIEW", "url": "https://xn--ls8h.la/"}
    client.post("/collect", view, "application/json", HTTP_USER_AGENT=BROWSER)
    count_all()
    assert_figures("* / domain_name / 💩.la = 1")


@pytest.mark.parametrize("text", ["", "*.", "/path", "a b.example", "[shop.example", "a" * 254])
def test_what_no_site_can_be_called_names_no_host(text):
    assert named_host(text) == ""


@pytest.mark.parametrize("name", ["blog.shop.co.uk", "*.blog.shop.co.uk", ".www.blog.shop.co.uk"])
def test_a_sibling_of_a_listed_host_is_no_referrer_but_may_not_use_the_tracker(name):
    own = OwnDomains(name)
    assert own.covers("blog.shop.co.uk")
    assert not own.covers("pay.shop.co.uk")
    assert own.is_own_referrer(None, "pay.shop.co.uk")
    assert not own.is_own_referrer(None, "other.co.uk")
