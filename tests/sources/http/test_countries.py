"""The country of live traffic. The visitor's address is Japanese, and the headers say otherwise."""

import pytest
from django.http import HttpResponse

from sources import recorders
from sources.middleware import PageViewMiddleware
from sources.models import UserAction
from tests.sources.http.test_collect import VIEW, post
from tests.sources.stored import stored

pytestmark = pytest.mark.django_db
VISITOR, CLOUDFLARE, CDN = "1.0.16.1", "173.245.48.5", "198.51.100.7"
HEADERS = {"HTTP_CF_IPCOUNTRY": "VN", "HTTP_CLOUDFRONT_VIEWER_COUNTRY": "FR"}


@pytest.mark.parametrize(
    ("trusted", "header", "way", "country"),
    [
        (None, None, [VISITOR], "JP"),
        (None, None, [VISITOR, "127.0.0.1"], "JP"),
        ("cloudflare", None, [VISITOR, CLOUDFLARE], "VN"),
        ("cloudflare", None, [VISITOR, CLOUDFLARE, "127.0.0.1"], "VN"),
        ("cloudflare", None, [CLOUDFLARE, VISITOR, "127.0.0.1"], "JP"),
        (CDN, None, [VISITOR, CDN], "JP"),
        (CDN, "CloudFront-Viewer-Country", [VISITOR, CDN], "FR"),
        (CDN, "CloudFront-Viewer-Country", [CDN, VISITOR], "JP"),
        (CDN, "X-Absent", [VISITOR, CDN], "JP"),
        (None, "cf-ipcountry", [VISITOR, "127.0.0.1"], "VN"),
    ],
)
def test_only_a_trusted_cdn_names_the_country(settings, rf, trusted, header, way, country):
    settings.DAYTALLY_TRUSTED_PROXIES, settings.DAYTALLY_COUNTRY_HEADER = trusted, header
    meta = HEADERS | {"REMOTE_ADDR": way[-1], "HTTP_X_FORWARDED_FOR": ", ".join(way[:-1])}
    post(VIEW, **meta)
    PageViewMiddleware(lambda _: HttpResponse())(rf.get("/", **meta))
    recorders.record_action(rf.get("/", **meta), "SIGN_UP")
    recorders.record_action(rf.get("/", **meta), "SIGN_UP", ip_address="::ffff:8.8.8.8")
    assert stored(UserAction, "country") == [country, country, country, "US"]


def test_the_address_decides_where_the_cdn_knows_no_country(settings):
    settings.DAYTALLY_TRUSTED_PROXIES = "cloudflare"
    post(VIEW, REMOTE_ADDR=CLOUDFLARE, HTTP_X_FORWARDED_FOR=VISITOR, HTTP_CF_IPCOUNTRY="XX")
    assert stored(UserAction, "country") == ["JP"]
