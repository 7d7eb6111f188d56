import pytest
from django.http import HttpResponse
from django.test import override_settings
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sources import recorders
from sources.middleware import PageViewMiddleware
from sources.models import UserAction
from sources.parsing.pages import parse_page, referrer_host
from sources.parsing.stored_urls import counted_part_of_url, page_url, referrer_url
from tests.counting import assert_figures, command, count_all, insert
from tests.sources.stored import BROWSER, stored

OPENINGS = ["https://", "HTTP://", "android-app://", "/", "//", " https://", "", "x:"]
PIECES = [
    *"/?#&=@:\\ \t\n[]+%;.",
    *("WWW.Shop.example", "xn--caf-dma", "me:pw@", ":80", "[::1]", "%20", "%C3%A9", "%ff", "É"),
    *("?utm_source=", "&UTM_Medium=", "&utm%5Fcampaign=", "&+pk_campaign=", "&mtm_source="),
    *(
        "&gclid=",
        "&fbclid=",
        "&utm_term=",
        "&token=",
        "&q=",
        "cpc",
        "fb",
        "a@b.example",
        "x" * 1_100,
    ),
]
URLS = st.builds(
    lambda opening, pieces: opening + "".join(pieces),
    st.sampled_from(OPENINGS),
    st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=12),
)


@settings(max_examples=2_000)
@given(URLS)
@example("/a ?token=1")
@example("https://me@ shop.example/")
@example(f"https://shop.example/{'x' * 5_000}?utm_source=fb")
def test_trimming_never_changes_what_a_row_counts_as(url):
    assert parse_page(page_url(url)) == parse_page(url)
    assert referrer_host(referrer_url(url)) == referrer_host(url)
    with override_settings(DAYTALLY_PAGE_PARAMETERS=["Token"]):
        page = parse_page(url, ("token",))
        assert parse_page(page_url(url), ("token",)) == page
        assert parse_page(counted_part_of_url(url), ("token",)) == page
    assert page_url(page_url(url)) == page_url(url)
    assert referrer_url(referrer_url(url)) == referrer_url(url)


WORDS = st.lists(
    st.sampled_from([*"+&%.@1İΣ\0", "%2540", "%40", "%0A", "a@b.cd", "&Q=", "&s=", "x" * 95])
    | st.text(max_size=2),
    max_size=10,
).map("".join)


@settings(max_examples=300)
@given(WORDS, st.sampled_from(["q", "utm_term", "utm_source", "p"]))
@example("a@b.cd1e@f.gh", "q")
def test_search_words_are_stored_as_they_count_and_erased(words, name):
    url, names = f"/find?{name}={words}", (("p",), ("s", name))
    with override_settings(DAYTALLY_PAGE_PARAMETERS=names[0], DAYTALLY_SEARCH_PARAMETERS=names[1]):
        page = parse_page(url, *names)
        assert parse_page(page_url(url), *names) == page
        assert page_url(page_url(url)) == page_url(url)
        if name == "q":
            assert parse_page(counted_part_of_url(url), *names) == page._replace(search=None)


@pytest.mark.parametrize(
    ("query", "words", "kept"),
    [
        ("Q=++Tall%0A%09MUG+&token=1", "tall mug", "?Q=tall+mug"),
        ("q=order+of+An.Le%40shop.example", "order of [email]", "?q=order+of+[email]"),
        ("s=tea&q=&q=mug", "mug", "?s=tea&q=mug"),
        (f"q={'x' * 95}+an@shop.example", f"{'x' * 95} [ema", f"?q={'x' * 95}+[ema"),
        ("q=%00", None, ""),
    ],
)
def test_a_search_is_kept_only_where_the_setting_names_it(settings, query, words, kept):
    url = f"/find?{query}"
    assert (page_url(url), parse_page(url).search) == ("/find", None)
    settings.DAYTALLY_SEARCH_PARAMETERS = "q,S"
    assert parse_page(url, (), ("q", "s")).search == words
    assert page_url(url) == f"/find{kept}"


@pytest.mark.parametrize(
    ("query", "content", "term"),
    [
        ("utm_content=Top+Banner&pk_kwd=b&UTM_TERM=Mugs", "top banner", "mugs"),
        ("mtm_content=to+an%40shop.example&mtm_kwd=Tea", "to [email]", "tea"),
        ("utm_id=7", None, None),
    ],
)
def test_content_and_term_count_the_same_after_an_erase(query, content, term):
    for url in (f"/?{query}", counted_part_of_url(f"/?{query}")):
        page = parse_page(url)
        assert (page.is_tagged, page.utm_content, page.utm_term) == (True, content, term)


@pytest.mark.parametrize(
    ("url", "as_page", "as_referrer"),
    [
        ("/a?token=1&pk_kwd=b#c", "/a?pk_kwd=b", "/a"),
        ("HTTP://me:pw@A.b/%7e?MTM_x=%41&y", "HTTP://A.b/%7e?MTM_x=%41", "HTTP://A.b/%7e"),
        ("android-app://com.zing.zalo?to=1", *["android-app://com.zing.zalo"] * 2),
        ("shop.example/reset?token=1", *["shop.example/reset"] * 2),
        ("?token=1", None, None),
        (None, None, None),
    ],
)
def test_a_url_keeps_its_tags_and_a_referrer_no_query(url, as_page, as_referrer):
    assert (page_url(url), referrer_url(url)) == (as_page, as_referrer)


def test_a_recorders_keywords_keep_the_parameters_that_the_setting_names(db, settings):
    settings.DAYTALLY_KEEP_PARAMETERS = ["Q"]
    links = {"url": "/find?q=mug&session=1", "referrer": "https://a.example/?q=mug"}
    recorders.record_action(None, "SEARCH", **links)
    assert stored(UserAction, "url", "referrer") == [("/find?q=mug", "https://a.example/")]


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("p=11&token=s3", "/?p=11"),
        ("lang=vi&P=+11&p=12", "/?p=11&lang=vi"),
        ("p=&s=1", "/"),
        ("p=an%40shop.example", "/?p=[email]"),
    ],
)
def test_parameters_that_name_a_page_join_its_path_in_one_spelling(query, path):
    assert parse_page(f"https://shop.example?{query}#top", ("p", "lang")).path == path


@pytest.mark.parametrize(("named", "path"), [([], "/"), ("p", "/?p=11")])
def test_every_way_in_counts_a_page_by_the_parameters_that_name_it(
    transactional_db, settings, load, client, rf, named, path
):
    settings.DAYTALLY_PAGE_PARAMETERS = named
    target = "/?token=s3&p=11"
    line = f'1.1.1.1 - - [14/Mar/2020:09:30:00 +0000] "GET {target} HTTP/1.1" 200 5 "-" "{BROWSER}"'
    load("access-log", line)
    view = {"action_type": "PAGE_VIEW", "url": f"https://shop.example{target}"}
    client.post("/collect", view, "application/json", HTTP_USER_AGENT=BROWSER)
    PageViewMiddleware(lambda _: HttpResponse())(rf.get(target, HTTP_USER_AGENT=BROWSER))
    insert("actions", view)
    command("trim_urls")
    count_all()
    assert_figures(f"* / page_path / {path} = 4")
