from ipaddress import ip_address

import polars as pl
import pytest
from hypothesis import example, given, seed
from hypothesis import strategies as st

from sources.models import UserAction
from sources.parsing.ip import canonical_ip, parse_address
from sources.parsing.log_fields import address_in, is_private
from sources.parsing.networks import LOCAL, name_of, ranges
from tests.sources.stored import stored

PIECES = [*"[]:.,% ", "1.2.3.4", "2001:DB8::1", "::ffff:", ":80", ":abc", "%eth0", "0"]


@pytest.mark.parametrize(
    ("forwarded", "address"), [("1.2.3.4:80", "1.2.3.4"), ("1.2.3.4:abc", None), ("[::2", None)]
)
def test_a_request_has_the_address_that_history_would_count(db, client, forwarded, address):
    view = {"action_type": "PAGE_VIEW", "url": "https://shop.example/"}
    client.post("/collect", view, "application/json", HTTP_X_FORWARDED_FOR=forwarded)
    assert stored(UserAction, "ip_address") == [address]
    assert canonical_ip(forwarded) == address


@seed(13)
@given(st.lists(st.sampled_from(PIECES), max_size=5).map("".join))
@example("1.2.3.4:abc")
def test_a_text_is_an_address_for_the_proxies_just_when_it_counts_as_one(text):
    counted = canonical_ip(text)
    assert parse_address(text) == (counted and ip_address(counted))


@seed(13)
@given(st.ip_addresses(), st.sampled_from(["{}", " {} ", "[{}]", "[{}]:443"]))
def test_every_reader_finds_the_address_in_its_spellings(address, shape):
    text, expected = shape.format(address), getattr(address, "ipv4_mapped", None) or address
    assert parse_address(text) == expected
    assert ip_address(canonical_ip(text)) == expected
    assert ip_address(address_in(pl.Series([text]))[0]) == address


ENDS = st.sampled_from([network[end] for network in ranges(*LOCAL).networks for end in (0, -1)])
STEPS = st.integers(-2, 2) | st.integers(-(2**24), 2**24)


@given(st.builds(lambda end, step: type(end)(abs(int(end) + step)), ENDS, STEPS))
@example(ip_address("::1"))
def test_a_log_and_a_request_agree_on_what_is_local(address):
    assert is_private(pl.Series([str(address)]))[0] == (name_of(str(address)) in LOCAL)
