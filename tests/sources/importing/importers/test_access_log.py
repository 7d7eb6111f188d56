import json

import pytest
import time_machine
from django.core.management import CommandError
from xxhash import xxh3_64_intdigest

from sources.models import Fingerprints, UserAction
from tests.sources.stored import BROWSER, log_line, stored, utc


@pytest.mark.parametrize(
    ("line", "is_view"),
    [
        (log_line("/"), True),
        (log_line("/v1.2/docs?file=a.png"), True),
        (log_line("/index.PHP"), True),
        (log_line("/a", status=304), True),
        (log_line("/a", status=206), True),
        (log_line("/logo.png?v=/x"), False),
        (log_line("/a", status=301), False),
        (log_line("/a", status=404), False),
        (log_line("/a", method="POST"), False),
        (log_line("/admin/login/"), False),
        (log_line("/wp-login.php"), False),
        (log_line("/administration"), True),
        ('::1 - - [04/Oct/2025:10:00:00 +0000] "-" 408 0 "-" "-"\n', False),
    ],
)
def test_only_successful_gets_of_pages_are_stored(load, line, is_view):
    assert "Rejected" not in load("access-log", line)
    assert UserAction.objects.count() == is_view


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({}, {"url": "https://shop.example/", "referrer": None, "user_agent": BROWSER}),
        ({"tail": ""}, {"user_agent": None}),
        ({"tail": ' "-" "-"'}, {"user_agent": None}),
        ({"tail": ' "http://a.example/" "A" "1.1.1.1" 0.004'}, {"referrer": "http://a.example/"}),
        ({"tail": r' "-" "say \"hi\" \\"'}, {"user_agent": 'say "hi" \\'}),
        ({"target": r"/caf\xc3\xa9\xff\x00"}, {"url": "https://shop.example/café\ufffd\ufffd"}),
        ({"target": "http://proxy.example/a?b"}, {"url": "https://shop.example/a"}),
        ({"head": "2001:db8::1 - -"}, {"ip_address": "2001:db8::1"}),
        ({"head": "1.2.3.4 - Mai Anh"}, {"ip_address": "1.2.3.4"}),
        ({"head": '1.2.3.4 - ""'}, {"ip_address": "1.2.3.4"}),
        ({"head": "1.2.3.4, 10.0.0.1 - -"}, {"ip_address": "1.2.3.4"}),
        ({"head": "b.example:443 1.2.3.4 - -"}, {"url": "https://b.example/"}),
        ({"head": "b.example:8080 1.2.3.4 - -"}, {"url": "https://b.example:8080/"}),
        ({"head": "b.example 1.2.3.4 - Mai Anh"}, {"ip_address": "1.2.3.4"}),
        ({"head": "_ 1.2.3.4 - -"}, {"url": "https://shop.example/", "ip_address": "1.2.3.4"}),
    ],
)
def test_each_form_of_line_is_understood(load, parts, expected):
    load("access-log", log_line(**parts))
    assert UserAction.objects.values(*expected).get() == expected


def test_a_lines_offset_is_honoured(load):
    load("access-log", log_line().replace("+0000", "-0730"))
    assert stored(UserAction, "issue_date") == [utc("2025-10-04 17:30")]


def test_unreadable_lines_are_reported_by_number(load, monkeypatch):
    monkeypatch.setattr("sources.importing.formats.files.BLOCK", 200)
    lines = [log_line(), "\n", log_line()[:-9] + "\n", "junk\n", log_line(day=32), log_line("/b")]
    printed = load("access-log", "".join(lines))
    assert UserAction.objects.count() == 2
    for complaint in ("line 3: a quote is not closed", "line 4: it is not in", "line 5: its time"):
        assert complaint in printed


def test_a_line_caught_half_written_counts_once_when_the_log_has_grown(load):
    load("access-log", log_line() + log_line("/b", tail="").rstrip())
    load("access-log", log_line() + log_line("/b") + log_line("/b"), gzipped=True)
    assert [url[-2:] for url in stored(UserAction, "url")] == ["e/", "/b", "/b"]


def test_the_site_must_be_known(load, settings):
    settings.DAYTALLY_DOMAINS = []
    with pytest.raises(CommandError, match="--site"):
        load("access-log", log_line())
    load("access-log", log_line(), "--site", "https://Blog.example/")
    assert stored(UserAction, "url") == ["https://blog.example/"]


def test_a_file_of_another_kind_is_refused(load):
    with pytest.raises(CommandError, match="no access log"):
        load("access-log", "a,b\n1,2\n")


def test_a_log_of_days_that_the_tracker_counted_stops_and_names_until(load, client):
    view = {"action_type": "PAGE_VIEW", "url": "https://www.shop.example/"}
    with time_machine.travel(utc("2025-10-05 12:00")):
        client.post("/collect", json.dumps(view), content_type="text/plain")
    log = log_line(day=4) + log_line(day=5)
    with pytest.raises(CommandError, match="--until 2025-10-04"):
        load("access-log", log)
    assert UserAction.objects.count() == 1
    assert "Added: 1 actions" in load("access-log", log, "--until", "2025-10-04")
    assert "Added: 1 actions" in load("access-log", log_line("/b", 5), "--site", "other.example")


def test_a_view_is_known_by_its_whole_line_without_the_space_around_it(load):
    line = f"web-1  | {log_line()}".strip()
    load("access-log", f" {line} \r\n")
    known = bytes(Fingerprints.objects.get().hashes)
    assert known == xxh3_64_intdigest(line.encode()).to_bytes(8, "little")


MANY_SITES = "".join(
    log_line(f"/{number}", head=f"{host} 203.0.113.{number} - -")
    for number, host in enumerate(["a.example", "www.a.example:443", "b.example", "198.51.100.1"])
)


@pytest.mark.parametrize("names_the_site", [False, True])
def test_the_hosts_of_one_log_can_be_imported_one_after_the_other(load, names_the_site):
    for host, added in [("A.example", 2), ("b.example", 1), ("a.example", 0)]:
        site = ["--site", host] if names_the_site else []
        assert f"Added: {added} actions" in load(
            "access-log", MANY_SITES, "--only-host", host, *site
        )
    assert [url[8:] for url in stored(UserAction, "url")] == [
        "a.example/0",
        "www.a.example/1",
        "b.example/2",
    ]


def test_a_host_that_the_log_lacks_is_answered_with_those_it_has(load):
    with pytest.raises(CommandError, match=r"hosts include a\.example, b\.example\..*--only-host"):
        load("access-log", MANY_SITES, "--only-host", "c.example")


def test_a_line_with_no_site_far_down_stops_the_import_before_it_writes(
    load, settings, monkeypatch
):
    monkeypatch.setattr("sources.importing.formats.files.BLOCK", 200)
    settings.DAYTALLY_DOMAINS = []
    with pytest.raises(CommandError, match="--site"):
        load("access-log", MANY_SITES)
    assert not UserAction.objects.exists()


@pytest.mark.parametrize("content", ["", "\n\n", "#Version: 1.0\n"])
def test_a_log_with_no_request_is_called_empty(load, content):
    with pytest.raises(CommandError, match="empty"):
        load("access-log", content)
