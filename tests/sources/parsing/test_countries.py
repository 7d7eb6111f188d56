import pytest
from django.core.management import call_command
from django.core.management.base import SystemCheckError

from sources.parsing.countries import countries_of, country_code, named_country

GOOGLE, IN_JAPAN, IN_IRELAND = "8.8.8.8", "1.0.16.1", "2a00:1450::1"


def encoded(value):
    """In the MaxMind DB format. A number comes with the code of its type."""
    if isinstance(value, str):
        return bytes([0x40 | len(value)]) + value.encode()
    if isinstance(value, dict):
        entries = (encoded(name) + encoded(each) for name, each in value.items())
        return bytes([0xE0 | len(value)]) + b"".join(entries)
    return value


def country_file(record):
    """One node: the lower half of IPv4 has the record, and the upper half has none."""
    small = {"record_size": 24, "ip_version": 4, "binary_format_major_version": 2}
    about = {name: bytes([0xA1, number]) for name, number in small.items()} | {
        "binary_format_minor_version": b"\xa0",
        "node_count": b"\xc1\x01",
        "build_epoch": b"\x01\x02\x01",
        "languages": b"\x00\x04",
        "database_type": "Test",
        "description": {},
    }
    tree = (17).to_bytes(3) + (1).to_bytes(3)
    return tree + bytes(16) + encoded(record) + b"\xab\xcd\xefMaxMind.com" + encoded(about)


@pytest.fixture
def path(settings, tmp_path):
    settings.DAYTALLY_COUNTRY_FILE = tmp_path / "countries.mmdb"
    return settings.DAYTALLY_COUNTRY_FILE


def test_a_code_is_two_capitals_that_stand_for_a_country():
    assert list(map(country_code, [" vn ", "XK", "NA", "QA"])) == ["VN", "XK", "NA", "QA"]
    assert not any(map(country_code, [None, "", "XX", "T1", "A1", "ZZ", "EU", "USA", "ß", "V\nN"]))


def test_people_also_write_names_and_three_letters():
    names = ["Viet Nam", "VIỆT NAM", "vnm", "UK", "United States", "Cote d'Ivoire", "Đức"]
    assert list(map(named_country, names)) == ["VN", "VN", "VN", "GB", "US", "CI", "DE"]
    assert not any(map(named_country, ["Europe", "Unknown Region", "(not set)", "840", "XX"]))


def test_the_built_in_data_know_public_addresses():
    addresses = [GOOGLE, "10.0.0.1", IN_JAPAN, "fd00::1", IN_IRELAND, "127.0.0.1"]
    assert countries_of(addresses) == ["US", None, "JP", None, "IE", None]


@pytest.mark.parametrize(
    "record",
    [
        {"country": {"iso_code": "VN"}, "registered_country": {"iso_code": "US"}},
        {"registered_country": {"iso_code": "VN"}},
        {"country": "Vietnam", "country_code": "VN"},
        {"country": "VN"},
    ],
)
def test_a_file_decides_for_the_kinds_of_address_that_it_has(path, record):
    path.write_bytes(country_file(record))
    call_command("check", tags=["daytally"])
    addresses = [GOOGLE, "10.0.0.1", "133.11.0.1", IN_IRELAND, GOOGLE]
    assert countries_of(addresses) == ["VN", None, None, "IE", "VN"]


def test_a_file_that_is_overwritten_is_read_again(path):
    for record, code in [({"country": "VN"}, "VN"), ({"country_code": "FR"}, "FR")]:
        path.write_bytes(country_file(record))
        assert countries_of([GOOGLE]) == [code]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "cannot be read"), (b"", "is not a whole"), (b"\x1f\x8b" * 99, "is not a whole")],
)
def test_a_bad_file_fails_the_check_and_the_built_in_data_stand_in(path, caplog, content, cause):
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(SystemCheckError, match=f"DAYTALLY_COUNTRY_FILE names .* which {cause}"):
        call_command("check", tags=["daytally"])
    assert countries_of([GOOGLE]) == countries_of([GOOGLE]) == ["US"]
    assert caplog.text.count(cause) == 1
