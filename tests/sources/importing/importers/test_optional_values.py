"""Sites, orders, carts, countries and properties in files of actions."""

import json

import pytest

from sources.models import Cart, Fingerprints, UserAction
from tests.sources.stored import log_line, stored

COLUMNS = ("site", "order_id", "cart_id", "country", "properties")
ROW = {"date": "2025-10-04", "action_type": "BUY", "site": "b", "order_id": 1001, "cart_id": "c"}
TABLE = """Date,Action Type,Site,Order Number,Cart ID,Country Code,Props
2025-10-04,BUY,b,1001.0,c,Viet Nam,"{""seats"": 3, ""by"": ""an@shop.example""}"
"""
# The cut order number and the line with only a country must not shift the undated rows after them.
OLD_FILE = """id,date,action_type,ip,item_type,item_code,country,order_id,site
1,2025-10-04,BUY,8.8.8.8,product,MUG,FR,7,b
2,,BUY,8.8.8.8,product,MUG,FR,1.2E+15,b
,,,,,,FR,,
3,,BUY,8.8.8.8,product,MUG,,8,b
"""


def test_a_table_and_json_lines_give_the_same_row(load):
    load("actions", TABLE)
    properties = {"by": "an@shop.example", "seats": 3}
    for given in (properties, json.dumps(properties)):
        load("actions", json.dumps(ROW | {"country": "vn", "properties": given}))
    assert stored(UserAction, *COLUMNS) == [
        ("b", "1001", "c", "VN", '{"by":"[email]","seats":"3"}')
    ]


def test_an_unusable_value_is_left_out_and_told_of(load):
    printed = load(
        "actions",
        "action_type,ip,country,properties,order_id\n"
        "A,8.8.8.8,Atlantis,plan=pro,1.2E+15\nA,[::ffff:1.0.16.1]:80,,{},\nA,host.example,,,\n",
    )
    assert stored(UserAction, "country", "properties", "order_id") == [
        (country, None, None) for country in ("US", "JP", None)
    ]
    for column in ("country", "properties", "order_id"):
        assert f"{column} is left out of 1 of the rows, first on line 2" in printed


@pytest.mark.parametrize("noted", [None, "action_type ip_address issue_date item_id item_type", ""])
def test_a_file_that_went_in_without_its_optional_columns_adds_nothing(load, noted):
    """The upgrade notes the columns that it finds filled, which are none after a prune."""
    load("actions", OLD_FILE, *(f"--ignore={name}" for name in ("country", "order_id", "site")))
    if noted is not None:
        Fingerprints.objects.update(columns=noted)
    assert "Already imported: 3" in load("actions", OLD_FILE)
    assert UserAction.objects.count() == 3


def test_like_rows_of_two_sites_are_two_rows(load):
    for site in "aba":
        load("carts", f"date,cart_id,action,site\n2025-10-04,1,ADD,{site}\n")
    assert stored(Cart, "site") == ["a", "b"]


def test_newer_countries_or_a_search_setting_make_no_row_new(load, settings, monkeypatch):
    log = log_line("/?q=Mug", head="8.8.8.8 - -")
    narrow = "date,action_type,ip,url,country{}\n2025-10-05,A,8.8.8.8,/?q=Mug,{}\n"
    load("access-log", log)
    load("actions", narrow.format(",user_id", ",1"))
    settings.DAYTALLY_SEARCH_PARAMETERS = ["q"]
    monkeypatch.setattr("iptocc.country_code", lambda addresses: ["FR"] * len(addresses))
    load("access-log", log + log_line("/?q=Tea+an@shop.example", head="8.8.8.8 - -"))
    load("actions", narrow.format(",user_id", ",1"))
    load("actions", narrow.format("", ""))
    assert stored(UserAction, "url", "country") == [
        ("https://shop.example/", "US"),
        ("/", "US"),
        ("https://shop.example/?q=tea+[email]", "FR"),
    ]
