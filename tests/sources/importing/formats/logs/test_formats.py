"""Whichever server wrote them down, the same requests give the same rows."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest
from django.core.management import CommandError
from hypothesis import given, settings
from hypothesis import strategies as st

from sources.models import Import, UserAction
from tests.sources.importing.formats.logs.writers import (
    WITHOUT_REFERRERS,
    WRITERS,
    Request,
    caddy,
    haproxy,
    iis,
    nginx_json,
    traefik,
    vhost,
    written,
)
from tests.sources.stored import BROWSER, log_line, stored, utc

COLUMNS = ("issue_date", "ip_address", "url", "user_agent", "referrer")
GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)"
PAGES = ["/", "/docs/v1.2", "/caf%C3%A9?utm_source=a%20b"]
FIRST = Request(referrer="https://news.example/")
requests = st.builds(
    Request,
    client=st.sampled_from(["203.0.113.1", "198.51.100.20", "2001:db8::7", "192.0.2.3"]),
    host=st.sampled_from(["shop.example", "blog.shop.example", "other.example"]),
    target=st.sampled_from([*PAGES, "/logo.png"]),
    referrer=st.sampled_from(["-", "https://www.google.com/", "android-app://com.slack/"]),
    agent=st.sampled_from([BROWSER, GOOGLEBOT, "curl/8.5.0", "-"]),
    time=st.integers(0, 10**7).map(lambda n: utc("2025-01-01") + timedelta(seconds=n)),
    method=st.sampled_from(["GET", "GET", "GET", "POST"]),
    status=st.sampled_from([200, 200, 304, 404]),
)


def rows_of(sent, has_referrers=True):
    return [
        (
            *(r.time, r.client, f"https://{r.host}{r.target}", r.agent),
            r.referrer if has_referrers and r.referrer != "-" else None,
        )
        for r in sent
        if r.method == "GET" and r.status != 404 and r.target != "/logo.png"
    ]


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=6)
@given(sent=st.lists(requests, max_size=12))
@pytest.mark.slow
def test_every_format_gives_the_same_rows(load, name, sent):
    UserAction.objects.all().delete()
    Import.objects.all().delete()
    sent = [FIRST, *sent]
    printed = load("access-log", written(WRITERS[name], sent), "--time-zone", "Asia/Tokyo")
    assert "Rejected" not in printed
    assert stored(UserAction, *COLUMNS) == rows_of(sent, name not in WITHOUT_REFERRERS)


@pytest.mark.parametrize("block", [300, 100_000])
def test_logs_of_many_formats_can_be_joined(load, monkeypatch, block):
    monkeypatch.setattr("sources.importing.formats.files.BLOCK", block)
    names = [name for name in WRITERS if name not in WITHOUT_REFERRERS]
    names = [name for name in names if name not in ("host for user", "forwarded quoted")]
    sent = [replace(FIRST, client=f"203.0.113.{n}", target=f"/{n}") for n in range(len(names))]
    log = "".join(WRITERS[n](r) + "\n" for n, r in zip(names, sent, strict=True))
    load("access-log", log, "--time-zone", "Asia/Tokyo")
    assert stored(UserAction, *COLUMNS) == rows_of(sent)


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("virtual host", "combined. Client: field 2. Host: field 1. Agent: field 11."),
        ("forwarded last", "Client: field 12 behind a known proxy, else field 2."),
        ("old Caddy", "Format: Caddy JSON."),
        ("Traefik", "Format: Traefik JSON."),
        ("IIS", "Format: W3C."),
        ("CloudFront", "Format: CloudFront."),
        ("ALB", "No referrer was found"),
    ],
)
def test_the_import_says_how_it_read_the_log(load, name, told):
    assert told in load("access-log", WRITERS[name](FIRST))


def test_haproxy_without_captured_headers_has_no_agents(load):
    assert "bots cannot be told" in load("access-log", haproxy(FIRST, ""))
    assert stored(UserAction, "ip_address", "user_agent") == [("203.0.113.9", None)]


def test_haproxys_captured_headers_are_told_by_what_they_hold(load):
    captured = f"{{{BROWSER}|192.0.2.1|blog.shop.example}} "
    load("access-log", haproxy(replace(FIRST, client="10.0.0.2", target="/a|b"), captured))
    expected = ("192.0.2.1", "https://blog.shop.example/a|b", BROWSER, None)
    assert stored(UserAction, *COLUMNS[1:]) == [expected]


def test_w3c_fields_hold_until_the_next_header(load, monkeypatch):
    monkeypatch.setattr("sources.importing.formats.files.BLOCK", 50)
    log = f"{iis(FIRST)}\n#Fields: sc-status cs-uri-stem cs-method c-ip date time\n"
    log += "200 /b GET 192.0.2.1 2025-10-05 01:00:00\n" * 3 + "200 /c GET\n"
    assert "line 8: it is not in" in load("access-log", log)
    expected = [("203.0.113.9", BROWSER), *[("192.0.2.1", None)] * 3]
    assert stored(UserAction, "ip_address", "user_agent") == expected


def test_a_w3c_log_that_records_no_status_is_refused(load):
    with pytest.raises(CommandError, match="has no status"):
        load("access-log", "#Fields: date time cs-method cs-uri-stem\n2025-10-05 01:00:00 GET /\n")


@pytest.mark.parametrize(
    "line",
    [
        '{"a":' * 50_000 + "1" + "}" * 50_000,
        '{"log":' + "[" * 100_000,
        '{"level":"info","msg":"serving"}',
        caddy(FIRST)[:-9],
        caddy(replace(FIRST, agent="\ud800")),
        caddy(FIRST, ts=[{"a": None}]),
    ],
    ids=range(6),
)
def test_a_json_line_that_is_no_request_is_rejected(load, line):
    printed = load("access-log", f"{caddy(FIRST)}\n{line}\n")
    assert "Added: 1 actions" in printed
    assert "Rejected: 1" in printed


def test_nginx_json_may_have_nginxs_own_escapes(load):
    load("access-log", nginx_json(replace(FIRST, agent="AGENT")).replace("AGENT", r"a \x22b\x22"))
    assert stored(UserAction, "user_agent") == ['a "b"']


def test_traefik_without_its_headers_is_not_all_bots(load):
    entry = json.loads(traefik(FIRST))
    del entry["request_User-Agent"]
    assert "bots cannot be told" in load("access-log", json.dumps(entry))
    assert stored(UserAction, "user_agent") == [None]


def test_an_agent_under_an_unknown_key_asks_for_the_format(load):
    with pytest.raises(CommandError, match=r"hold agents.*--log-format"):
        load("access-log", nginx_json(FIRST).replace("http_user_agent", "navigateur"))


def test_a_log_without_methods_says_that_every_request_is_taken_for_a_get(load):
    printed = load("access-log", json.dumps({"date": FIRST.iso, "request": "/", "status": 200}))
    assert "No method is recorded" in printed
    assert "Added: 1 actions" in printed


def test_a_host_key_that_holds_addresses_is_the_client(load):
    entry = {"time": FIRST.iso, "host": "192.0.2.1", "method": "GET", "uri": "/", "status": 200}
    load("access-log", json.dumps(entry))
    assert stored(UserAction, "ip_address", "url") == [("192.0.2.1", "https://shop.example/")]


@pytest.mark.parametrize(
    "clients",
    [
        ["192.0.2.1", "192.0.2.2", "pc.isp.example"],
        ["192-0-2-1.isp.example", "dsl.2.2.0.192.isp.example", "pc.isp.example"],
    ],
)
def test_a_host_key_that_holds_visitors_names_is_the_client(load, clients):
    entry = {"time": FIRST.iso, "method": "GET", "uri": "/", "status": 200}
    load("access-log", "".join(json.dumps(entry | {"host": c}) + "\n" for c in clients))
    assert stored(UserAction, "ip_address", "url") == [
        (c, "https://shop.example/") for c in clients
    ]


@pytest.mark.parametrize("time", ["04/Oct/2025:10:00:00", "2025-10-04 10:00:00"])
def test_a_time_with_no_offset_is_in_the_zone_given(load, time):
    line = log_line().replace("04/Oct/2025:10:00:00 +0000", time)
    assert "read in Asia/Tokyo" in load("access-log", line, "--time-zone", "Asia/Tokyo")
    assert stored(UserAction, "issue_date") == [utc("2025-10-04 01:00")]


def test_a_date_of_numbers_needs_its_order(load):
    line = log_line().replace("Oct", "10")
    with pytest.raises(CommandError, match="--date-order"):
        load("access-log", line)
    load("access-log", line, "--date-order", "mdy")
    assert stored(UserAction, "issue_date") == [utc("2025-04-10 10:00")]


@pytest.mark.parametrize(
    ("log_format", "write"),
    [
        ("combined", vhost),
        (r"%v:%p %h %l %u %t \"%r\" %>s %O \"%{Referer}i\" \"%{User-Agent}i\"", vhost),
        (r'LogFormat "%V:%p %a %l %u %t \"%r\" %s %b \"%{referer}i\" \"%{User-agent}i\"" a', vhost),
        (
            "log_format a '$host:$server_port $remote_addr - $remote_user [$time_local] '\n"
            """  '"$request" $status $bytes_sent "$http_referer" "$http_user_agent"';""",
            vhost,
        ),
        (
            "$msec|$status|$request_method|$scheme://$host$uri$is_args$args|"
            "$http_x_forwarded_for|$http_referer|$http_user_agent",
            lambda r: (
                f"{r.time.timestamp():.3f}|200|GET|https://{r.host}{r.target}|"
                f"{r.client}, 10.0.0.1|{r.referrer}|{r.agent}"
            ),
        ),
        (
            r"%{%F %T}t.%{msec_frac}t\t%a\t%{Host}i\t%m %U%q\t%>s\t%{User-Agent}i\t%{Referer}i",
            lambda r: (
                f"{r.time:%Y-%m-%d %T}.000\t{r.client}\t{r.host}\tGET {r.target}\t200\t"
                f"{r.agent}\t{r.referrer}"
            ),
        ),
        (
            "$host | $remote_addr | $msec | $request | $status | $http_referer | $http_user_agent",
            lambda r: (
                f"{r.host} | {r.client} | {r.time.timestamp()} | GET {r.target} HTTP/1.1 | 200 | "
                f"{r.referrer} | {r.agent}"
            ),
        ),
        (
            "$status,$msec,$remote_addr,$host,$request,$http_referer,$http_user_agent",
            lambda r: (
                f"200,{r.time.timestamp()},{r.client},{r.host},GET {r.target} HTTP/1.1,"
                f"{r.referrer},{r.agent}"
            ),
        ),
        (
            "$time_local $remote_addr $host $request $status $http_referer $http_user_agent $took",
            lambda r: (
                f"{r.stamp[1:-1]} {r.client} {r.host} GET {r.target} HTTP/2.0 200 "
                f"{r.referrer} {r.agent} 0.1"
            ),
        ),
        (
            '{"t":"$time_iso8601","a":"$remote_addr","h":"$host","r":"$request","s":$status,'
            '"f":"$http_referer","n":"$http_user_agent"}',
            lambda r: (
                f'{{"t":"{r.iso}","a":"{r.client}","h":"{r.host}","r":"GET {r.target} '
                f'HTTP/1.1","s":200,"f":"{r.referrer}","n":"{r.agent}"}}'
            ),
        ),
    ],
)
def test_a_format_string_describes_any_other_log(load, log_format, write):
    sent = [replace(FIRST, target=target, host="other.example") for target in PAGES]
    printed = load("access-log", written(write, sent) + "junk\n", "--log-format", log_format)
    assert "Rejected: 1" in printed
    assert stored(UserAction, *COLUMNS) == rows_of(sent)


@pytest.mark.parametrize(
    ("log_format", "cause"),
    [
        ("$remote_addr $request", "has no time and no status"),
        ("log_format a '$request", "quote"),
        ("LogFormat ;", "has no time"),
        ("$status $msec $request", "not in the given log format"),
    ],
)
def test_a_format_string_that_cannot_serve_is_refused(load, log_format, cause):
    with pytest.raises(CommandError, match=f"{cause}.*--log-format"):
        load("access-log", log_line(), "--log-format", log_format)


@pytest.mark.slow
@settings(max_examples=60)
@given(
    name=st.sampled_from(list(WRITERS)),
    start=st.integers(0, 400),
    length=st.integers(0, 60),
    junk=st.text(' "\\[]{},-:x1é\t', max_size=4),
)
def test_a_damaged_line_costs_no_other_line(load, name, start, length, junk):
    UserAction.objects.all().delete()
    Import.objects.all().delete()
    sent = [replace(FIRST, client=f"203.0.113.{n}", target=f"/{n}") for n in range(9)]
    line = WRITERS[name](FIRST).split("\n")[-1]
    load("access-log", written(WRITERS[name], sent) + line[:start] + junk + line[start + length :])
    assert stored(UserAction, *COLUMNS)[:9] == rows_of(sent, name not in WITHOUT_REFERRERS)
