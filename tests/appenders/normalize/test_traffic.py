"""Each view's channel and source, for the site and for its item. The answers are model-labelled."""

import pytest

from tests.appenders.histories import DAY, view
from tests.counting import command, count_all, figures

pytestmark = pytest.mark.django_db
IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148"
ZALO = f"{IPHONE} Zalo iOS/640"
ITEM = {"item_type": "product", "item_id": 7}


def types(statistic, item=""):
    start = f"{item}{DAY} / {statistic} / "
    return {key.removeprefix(start): n for key, n in figures().items() if key.startswith(start)}


@pytest.mark.parametrize(
    ("query", "referrer", "agent", "channel", "source"),
    [
        ("gclid=1", "accounts.google.com.vn", None, "INTERNAL", None),
        ("", "login.microsoftonline.com", ZALO, "INTERNAL", None),
        ("dclid=1", None, None, "PAID", "Google"),
        ("fbclid=1&YCLID=1&gclid=1", "t.co", None, "PAID", "Yandex"),
        ("twclid=1&utm_source=Partner", None, None, "PAID", "partner"),
        ("msclkid=", None, None, "DIRECT", "DIRECT"),
        ("utm_source=FB&utm_medium=ads", None, None, "PAID", "Facebook"),
        ("utm_medium=retargeting", None, None, "PAID", "DIRECT"),
        ("utm_source=newsletter", "google.com", None, "EMAIL", "newsletter"),
        ("utm_source=yt&utm_medium=e_mail", None, None, "EMAIL", "YouTube"),
        ("utm_source=twitter&utm_medium=organic", "bing.com", None, "SOCIAL", "X"),
        ("utm_source=poster&utm_medium=social", "bing.com", None, "SEARCH", "poster"),
        ("utm_source=poster&utm_medium=social", None, None, "SOCIAL", "poster"),
        ("utm_medium=organic", "blog.example", None, "SEARCH", "blog.example"),
        ("utm_source=poster", None, ZALO, "REFERRAL", "poster"),
        ("fbclid=1", "blog.example", ZALO, "REFERRAL", "blog.example"),
        ("fbclid=1", None, ZALO, "SOCIAL", "Zalo"),
        ("fbclid=1", None, IPHONE, "SOCIAL", "Facebook"),
        ("", None, f"{IPHONE} GSA/380.0 Safari/604.1", "SEARCH", "Google"),
        ("", None, f"{IPHONE} KAKAOTALK 10.8", "SOCIAL", "KakaoTalk"),
        ("", None, IPHONE, "DIRECT", "DIRECT"),
        ("utm_term=mug", None, None, "REFERRAL", "DIRECT"),
        ("pk_kwd=mug", None, None, "REFERRAL", "DIRECT"),
        ("pk_vid=1", None, None, "DIRECT", "DIRECT"),
        ("pk_source=a&mtm_medium=cpc&utm_source=ig", None, None, "PAID", "Instagram"),
        ("", "deref-gmx.net", None, "EMAIL", "GMX"),
        ("", "go.mail.ru", None, "SEARCH", "Mail.ru Search"),
        ("", "so.m.sm.cn", None, "SEARCH", "Shenma"),
        ("", "notsemalt.com", None, "REFERRAL", "notsemalt.com"),
    ],
)
def test_a_view_has_its_channel_and_source_also_once_erased(
    query, referrer, agent, channel, source
):
    links = {
        "url": f"https://shop.example/?{query}",
        "referrer": referrer and f"https://{referrer}/",
    }
    view(user_id=1, user_agent=agent, **links, **ITEM)
    count_all()
    assert types("traffic_channel") == types("traffic", "product / 7 / ") == {channel: 1}
    assert types("traffic_source") == ({source: 1} if source else {})
    command("erase", "--user", 1)
    command("appender", "verify", "user_action", "item_action")


def test_a_campaign_may_have_matomos_spelling():
    for query in ("pk_campaign=Spring", "mtm_campaign=spring", "pk_cpn=x&utm_campaign=spring"):
        view(url=f"/?{query}")
    count_all()
    assert types("utm_campaign") == {"spring": 3}


def test_a_spammers_view_is_a_bots():
    for host in ("semalt.com", "WWW.Semalt.com", "x7.semalt.com", "qiwi.xyz"):
        view(referrer=f"http://{host}/", ip_address="203.0.113.1", **ITEM)
    count_all()
    assert figures() == {f"{DAY} / device_type / BOT": 4}


def test_a_listed_site_still_counts_its_own_visitors():
    view(url="https://semalt.com/b", referrer="https://semalt.com/a")
    count_all()
    assert types("traffic_channel") == {"INTERNAL": 1}
