"""Telling the client, the host and the agent apart in a log that does not name its fields."""

import pytest
from django.core.management import CommandError

from sources.models import UserAction
from tests.sources.importing.formats.logs.writers import Request, caddy, written
from tests.sources.stored import BROWSER, log_line, stored

VISITORS = [f"203.0.113.{number}" for number in range(1, 7)]
PROXY = "198.51.100.7"
SITE = "https://shop.example/"


def forwarded_last(pairs):
    return "".join(
        log_line(head=f"{peer} - -", tail=f' "-" "{BROWSER}" "{header}"') for peer, header in pairs
    )


def forwarded_first(pairs):
    return "".join(log_line(head=f"{header} {peer} - -") for peer, header in pairs)


def forwarded_second(pairs):
    return "".join(log_line(head=f"{peer} {header} - -") for peer, header in pairs)


def forwarded_in_json(pairs):
    return "".join(
        caddy(Request(peer, target="/"), headers={"X-Forwarded-For": [header]}) + "\n"
        for peer, header in pairs
    )


def heads(*heads):
    return "".join(log_line(head=head) for head in heads)


@pytest.mark.parametrize(
    "write", [forwarded_last, forwarded_first, forwarded_second, forwarded_in_json]
)
@pytest.mark.parametrize(
    ("pairs", "clients"),
    [
        pytest.param([(PROXY, v) for v in VISITORS], VISITORS, id="a public proxy"),
        pytest.param(
            [(PROXY, "-"), *((PROXY, v) for v in VISITORS), ("192.0.2.1", "-")],
            [PROXY, *VISITORS, "192.0.2.1"],
            id="some come past the proxy",
        ),
        pytest.param(
            [(PROXY, f"192.168.1.4, {v}, 192.0.2.200") for v in VISITORS], VISITORS, id="lists"
        ),
        pytest.param(
            [*[("10.0.0.2", "-")] * 9, ("10.0.0.2", VISITORS[0])],
            [*["10.0.0.2"] * 9, VISITORS[0]],
            id="a private proxy that mostly checks health",
        ),
        pytest.param(
            [*((v, "-") for v in VISITORS), ("172.70.1.1", "192.0.2.1"), (PROXY, "192.0.2.2")],
            [*VISITORS, "192.0.2.1", PROXY],
            id="Cloudflare is believed, and a stranger is not",
        ),
        pytest.param(
            [*((v, "-") for v in VISITORS), (PROXY, "8.8.8.8"), (PROXY, "127.0.0.1")],
            [*VISITORS, PROXY, PROXY],
            id="a forged header",
        ),
        pytest.param(
            [*((PROXY, v) for v in VISITORS), (PROXY, "evil.example")],
            [*VISITORS, PROXY],
            id="a header that is no address",
        ),
        pytest.param([(v, v) for v in VISITORS], VISITORS, id="the server knows its proxy"),
    ],
)
def test_the_client_is_the_visitor_and_never_the_host(load, write, pairs, clients):
    load("access-log", write(pairs))
    assert stored(UserAction, "ip_address", "url") == [(client, SITE) for client in clients]


def test_the_whole_file_decides_and_not_its_start(load, monkeypatch):
    monkeypatch.setattr("sources.importing.formats.files.BLOCK", 200)
    load("access-log", forwarded_last([(PROXY, "8.8.8.8")] * 3 + [(v, "-") for v in VISITORS]))
    assert stored(UserAction, "ip_address") == [PROXY] * 3 + VISITORS


UNCLEAR = [*((PROXY, v) for v in VISITORS), *[("192.0.2.1", "-")] * 8]


def test_a_peer_that_may_be_a_proxy_is_asked_about(load, settings):
    with pytest.raises(CommandError, match=f"{PROXY}.*DAYTALLY_TRUSTED_PROXIES.*--log-format"):
        load("access-log", forwarded_last(UNCLEAR))
    settings.DAYTALLY_TRUSTED_PROXIES = ["198.51.100.0/24"]
    load("access-log", forwarded_last(UNCLEAR))
    assert stored(UserAction, "ip_address")[:6] == VISITORS


def test_a_format_string_says_that_such_a_peer_is_a_visitor(load):
    combined = '%h %l %u %t "%r" %>s %b "%{Referer}i" "%{User-Agent}i"'
    load("access-log", forwarded_last(UNCLEAR), "--log-format", combined)
    assert set(stored(UserAction, "ip_address")) == {PROXY, "192.0.2.1"}


@pytest.mark.parametrize("server", ["10.0.0.5:8000", "10.0.0.5", "192.0.2.80", "web.internal:80"])
def test_the_servers_own_address_is_neither_client_nor_host(load, server):
    load("access-log", forwarded_last((v, server) for v in VISITORS))
    assert stored(UserAction, "ip_address", "url") == [(v, SITE) for v in VISITORS]


def test_cloudflares_address_beside_the_visitors_is_not_the_client(load):
    load("access-log", forwarded_last((v, f"172.70.1.{n}") for n, v in enumerate(VISITORS)))
    assert stored(UserAction, "ip_address") == VISITORS


@pytest.mark.parametrize(("servers", "agents"), [(3, 1), (6, 12)])
def test_public_servers_beside_the_visitors_are_asked_about(load, servers, agents):
    tails = [f' "-" "{BROWSER}{n % agents}" "192.0.2.{n % servers}"' for n in range(12)]
    log = "".join(log_line(head=f"203.0.113.{n} - -", tail=t) for n, t in enumerate(tails))
    with pytest.raises(CommandError, match=r"forwarded address.*--log-format"):
        load("access-log", log)


def test_a_cdn_may_have_more_addresses_than_there_are_visitors(load):
    tails = [f' "-" "{BROWSER}{n % 3}" "{VISITORS[n % 3]}"' for n in range(12)]
    log = "".join(log_line(head=f"192.0.2.{n} - -", tail=t) for n, t in enumerate(tails))
    load("access-log", log)
    assert stored(UserAction, "ip_address") == VISITORS[:3] * 4


def test_the_import_says_when_a_part_of_the_log_shows_only_a_proxy(load):
    printed = load("access-log", heads(*(f"{v} - -" for v in [*VISITORS, *["10.0.0.2"] * 4])))
    assert "In 40% of the page views the clients are private or proxy addresses" in printed


def test_health_checks_are_not_taken_for_a_proxy(load):
    checks = log_line(head="10.0.0.2 - -", tail=' "-" "kube-probe/1.30"') * 20
    assert "proxy" not in load("access-log", checks + log_line())


def test_the_import_says_when_many_browsers_share_one_public_address(load):
    log = "".join(log_line(head=f"{PROXY} - -", tail=f' "-" "{BROWSER}{n}"') for n in range(25))
    assert f"shared by many browsers, like {PROXY}" in load("access-log", log)


def test_the_import_says_when_addresses_are_shortened(load):
    assert "are shortened" in load("access-log", heads("203.0.113.0 - -", "2001:db8:: - -"))


def test_the_import_names_the_hosts_of_a_many_site_log(load):
    log = heads("b.example:443 203.0.113.1 - -", "shop.example:443 203.0.113.1 - -")
    assert "among them b.example, shop.example." in load("access-log", log, "--dry-run")
    assert "Several hosts" not in load("access-log", log, "--only-host", "b.example")


def names_last(names):
    return forwarded_last((f"203.0.113.{n}", name) for n, name in enumerate(names))


def test_visitors_names_are_no_hosts_though_one_is_the_sites_own(load):
    names = ["203-0-113-0.isp.example", "1.113.0.203.dsl.example", "a.example", "vpn.shop.example"]
    load("access-log", names_last(names))
    assert stored(UserAction, "url") == [SITE] * 4


def test_a_name_for_each_visitor_is_asked_about_though_one_is_the_sites_own(load):
    names = [*(f"pc{n}.isp.example" for n in range(12)), "vpn.shop.example"]
    with pytest.raises(CommandError, match="may or may not be the sites"):
        load("access-log", names_last(names))


def test_a_name_that_spells_the_servers_address_belongs_to_the_site(load):
    hosts = ["ec2-192-0-2-80.compute.example", "b.example"]
    load("access-log", heads(*(f"{host}:80 203.0.113.1 - -" for host in hosts)))
    assert stored(UserAction, "url") == [SITE, "https://b.example/"]


@pytest.mark.parametrize(("value", "lines"), [("2001:db8::7", 1), ("c.example", 6), ("a1f0", 6)])
def test_another_field_beside_the_agent_is_no_referrer(load, value, lines):
    load("access-log", log_line(tail=f' "{value}" "{BROWSER}"') * lines)
    assert stored(UserAction, "referrer") == [None] * lines


@pytest.mark.parametrize("peer", ["172.18.0.1", "162.158.1.1"])
def test_the_import_says_when_it_sees_only_a_proxy(load, peer):
    assert f"private or proxy addresses, like {peer}" in load("access-log", heads(f"{peer} - -"))
    assert "proxy" not in load("access-log", log_line())


@pytest.mark.parametrize("head", ["{} - -", "shop.example {} - -", "{} shop.example -"])
def test_a_host_name_in_place_of_an_address_is_the_client(load, head):
    clients = ["a.isp.example", "b.isp.example", "203.0.113.1", "c.isp.example"]
    load("access-log", heads(*map(head.format, clients)))
    assert stored(UserAction, "ip_address", "url") == [(client, SITE) for client in clients]


def test_names_that_may_be_visitors_or_sites_are_asked_about(load):
    log = heads(*(f"pc{n}.isp.example {v} - -" for n, v in enumerate(VISITORS)))
    with pytest.raises(CommandError, match=r"Field 1 holds names like 'pc.*--log-format"):
        load("access-log", log)


def test_a_log_with_the_site_in_the_clients_place_is_asked_about(load):
    with pytest.raises(CommandError, match=r"where the client should.*--log-format"):
        load("access-log", heads("www.shop.example - -"))


def test_the_machines_name_is_not_the_host(load):
    load("access-log", log_line(tail=f' "{SITE}" "{BROWSER}" web1.shop.example'))
    assert stored(UserAction, "url") == [SITE]


def test_a_user_with_a_dot_is_no_host(load):
    load("access-log", heads("203.0.113.1 - mai.anh", "203.0.113.2 - jo.example"))
    assert stored(UserAction, "url") == [SITE] * 2


def test_a_request_for_the_servers_address_belongs_to_the_site(load):
    hosts = ["192.0.2.80", "192.0.2.80", "192.0.2.80", "192.0.2.80", "b.example", "b.example"]
    load("access-log", heads(*(f"{h} {v} - -" for h, v in zip(hosts, VISITORS, strict=True))))
    assert stored(UserAction, "ip_address") == VISITORS
    assert stored(UserAction, "url") == [SITE] * 4 + ["https://b.example/"] * 2


def test_a_trailing_host_is_known_by_the_referrers_that_name_it(load, settings):
    settings.DAYTALLY_DOMAINS = []
    tails = [f' "https://b.example/" "{BROWSER}" web1.hoster.example {h}.example' for h in "bc"]
    load("access-log", "".join(log_line(tail=tail) for tail in tails))
    assert stored(UserAction, "url") == ["https://b.example/", "https://c.example/"]


@pytest.mark.parametrize(
    "tail",
    [
        ' "{agent}" "{referrer}"',
        ' 0.004 "{referrer}" "{agent}"',
        ' "0.004" "{referrer}" "{agent}" HTTP/1.1',
        ' "shop.example" "{referrer}" "{agent}" "-"',
        ' "{referrer}" "{agent}" 3 "web@docker" "http://10.0.0.5:80" 3ms',
        ' ref="{referrer}" ua="{agent}"',
        ' "{referrer}" {agent}',
        " {referrer} {agent}",
        " {referrer} {agent} 1234",
    ],
)
def test_the_agent_and_the_referrer_are_found_by_what_they_hold(load, tail):
    pairs = [(BROWSER, "https://a.example/"), ("Sogou web spider/4.0", "-"), ("-", "-")] * 2
    pairs.append(("curl/8.5.0", "-"))
    lines = (log_line(tail=tail.format(agent=a, referrer=r)) for a, r in pairs)
    load("access-log", "".join(lines))
    expected = [(agent, referrer.strip("-") or None) for agent, referrer in pairs]
    assert stored(UserAction, "user_agent", "referrer") == expected


@pytest.mark.parametrize(
    "tail", ["", " 1234", ' "-" "-"', ' "-" "-" 1 "web" "http://10.0.0.5" 3ms']
)
def test_a_log_without_agents_says_that_bots_cannot_be_told(load, tail):
    assert "bots cannot be told" in load("access-log", log_line(tail=tail) * 3)
    assert stored(UserAction, "user_agent", "referrer") == [(None, None)] * 3


def test_a_request_without_an_agent_among_others_is_a_bots(load):
    load("access-log", written(caddy, [Request(), Request(agent="-")]))
    load("access-log", log_line() + log_line(tail=' "-" "-"') + log_line(tail=' "-" ""'))
    assert stored(UserAction, "user_agent") == [BROWSER, "-", BROWSER, "-", "-"]


@pytest.mark.parametrize("order", [1, -1])
def test_the_part_of_a_log_that_recorded_no_agents_is_not_all_bots(load, order):
    lines = [log_line(head=f"{v} - -", tail=' "-" "-"') for v in VISITORS]
    lines += [*[log_line()] * 5, log_line(tail=' "-" "-"'), log_line()]
    assert "bots cannot be told" in load("access-log", "".join(lines[::order]))
    assert stored(UserAction, "user_agent")[::order] == [*[None] * 6, *[BROWSER] * 5, "-", BROWSER]
