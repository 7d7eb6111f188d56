"""One request as each server writes it."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from urllib.parse import quote

from tests.sources.stored import BROWSER, utc


@dataclass(frozen=True)
class Request:
    client: str = "203.0.113.9"
    host: str = "shop.example"
    target: str = "/mugs"
    referrer: str = "-"
    agent: str = BROWSER
    time: datetime = utc("2025-10-04 10:00")  # noqa: RUF009
    method: str = "GET"
    status: int = 200

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def query(self):
        return self.target.partition("?")[2] or "-"

    @property
    def with_port(self):
        return f"[{self.client}]:50123" if ":" in self.client else f"{self.client}:50123"

    @property
    def stamp(self):
        return f"[{self.time.astimezone(timezone(timedelta(hours=7))):%d/%b/%Y:%H:%M:%S %z}]"

    @property
    def iso(self):
        return f"{self.time:%Y-%m-%dT%H:%M:%S}.000000Z"

    @property
    def common(self):
        return f'{self.stamp} "{self.method} {self.target} HTTP/1.1" {self.status} 512'

    @property
    def combined(self):
        return f'{self.common} "{self.referrer}" "{self.agent}"'


def vhost(r):
    return f"{r.host}:443 {r.client} - - {r.combined}"


def caddy(r, peer=None, headers=(), **more):
    sent = {"User-Agent": [r.agent], "Referer": [r.referrer], **dict(headers)}
    request = peer or {"remote_ip": r.client, "remote_port": "50123", "client_ip": r.client}
    request |= {"proto": "HTTP/2.0", "method": r.method, "host": r.host, "uri": r.target}
    request["headers"] = {name: values for name, values in sent.items() if values != ["-"]}
    entry = {"ts": r.time.timestamp(), "logger": "http.log.access.log0", "request": request}
    return json.dumps(entry | {"status": r.status} | more)


def caddy_console(r):
    entry = json.loads(caddy(r))
    del entry["ts"]
    start = f"{r.time:%Y/%m/%d %H:%M:%S}.000\t\x1b[34mINFO\x1b[0m\t{entry.pop('logger')}"
    return f"{start}\thandled request\t{json.dumps(entry)}"


def traefik(r):
    return json.dumps(
        {
            "ClientAddr": "10.0.0.2:4000",
            "ClientHost": r.client,
            "DownstreamStatus": r.status,
            "OriginStatus": 0,
            "RequestHost": r.host,
            "RequestMethod": r.method,
            "RequestPath": r.target,
            "ServiceURL": {"Host": "10.0.0.5:80", "Path": ""},
            "StartUTC": r.iso,
            "request_Referer": r.referrer,
            "request_User-Agent": r.agent,
            "time": "2001-01-01T00:00:00Z",
        }
    )


def nginx_json(r):
    return json.dumps(
        {
            "@timestamp": r.iso,
            "remote_addr": "172.18.0.1",
            "http_x_forwarded_for": r.client,
            "server_name": "_",
            "host": r.host,
            "uri": "/index.php",
            "request": f"{r.method} {r.target} HTTP/1.1",
            "status": str(r.status),
            "http_referer": r.referrer.strip("-"),
            "http_user_agent": r.agent.strip("-"),
        }
    )


def iis(r):
    return (
        "#Software: Microsoft Internet Information Services 10.0\n#Fields: date time s-ip "
        "cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) cs(Referer) cs-host sc-status\n"
        f"{r.time:%Y-%m-%d %H:%M:%S} 10.0.0.5 {r.method} {r.path} {r.query} {r.client} "
        f"{r.agent.replace(' ', '+')} {r.referrer} {r.host} {r.status}"
    )


def cloudfront(r):
    values = [
        *(f"{r.time:%Y-%m-%d}", f"{r.time:%H:%M:%S}", "FRA2", r.client, r.method),
        *("d1.cloudfront.net", r.path, str(r.status), r.referrer, r.agent, r.query, r.host, "-"),
    ]
    return (
        "#Version: 1.0\n#Fields: date time x-edge-location c-ip cs-method cs(Host) cs-uri-stem "
        "sc-status cs(Referer) cs(User-Agent) cs-uri-query x-host-header x-forwarded-for\n"
    ) + "\t".join(quote(value, safe="/:;,()+?=&") for value in values)


def classic_balancer(r):
    return (
        f"{r.iso} front {r.client}:50123 10.0.0.5:80 0.001 0.02 0.000 {r.status} 200 0 57 "
        f'"{r.method} https://{r.host}:443{r.target} HTTP/1.1" "{r.agent}" ECDHE-RSA TLSv1.2'
    )


def proxy_manager(r, backend="- 502, 200 ", sent_to=" [Sent-to 10.0.0.5]"):
    return (
        f'{r.stamp} {backend}{r.status} - {r.method} https {r.host} "{r.target}" '
        f'[Client {r.client}] [Length 512] [Gzip -]{sent_to} "{r.agent}" "{r.referrer}"'
    )


WRITERS = {
    "virtual host": vhost,
    "host second": lambda r: f"{r.client} {r.host} - {r.combined}",
    "host for user": lambda r: f"{r.client} - {r.host} {r.combined}",
    "host after time": lambda r: f"{r.client} - - {r.combined}".replace("] ", f"] {r.host} ", 1),
    "host last": lambda r: f'{r.client} - - {r.combined} "-" 0.004 {r.host} 10.0.0.5:8000',
    "labelled": lambda r: f'10.0.0.2 - - {r.combined} rt=0.1 host="{r.host}" xff="{r.client}"',
    "forwarded last": lambda r: f'{r.host} 10.0.0.2 - - {r.combined} "{r.client}, 10.0.0.1"',
    "forwarded bare": lambda r: f"{r.host} unix: - - {r.combined} {r.with_port}, 10.0.0.1 0.2",
    "forwarded first": lambda r: f"{r.client}, 10.0.0.1 10.0.0.2 - - {r.combined} {r.host}",
    "forwarded quoted": lambda r: f'"{r.client}" 10.0.0.2 - - {r.combined} "{r.host}"',
    "forwarded in brackets": lambda r: f"10.0.0.2 - [{r.client}] - - {r.combined} {r.host}",
    "Varnish": lambda r: f"{r.client} - - {r.combined}".replace(" /", f" http://{r.host}/", 1),
    "syslog": lambda r: f"Oct  4 10:00:00 web1 nginx[12]: {vhost(r)}",
    "compose": lambda r: f"web-1  | {caddy(r)}",
    "Kubernetes": lambda r: f"{r.iso} stdout F {vhost(r)}",
    "Docker": lambda r: json.dumps({"log": vhost(r) + "\n", "stream": "stdout", "time": r.iso}),
    "Caddy": caddy,
    "old Caddy": lambda r: caddy(r, {"remote_addr": r.with_port}),
    "Caddy's console": caddy_console,
    "Traefik": traefik,
    "nginx JSON": nginx_json,
    "IIS": iis,
    "CloudFront": cloudfront,
    "ALB": lambda r: f'h2 {classic_balancer(r)} arn:aws:x "Root=1-2" "{r.host}" "-" 0 "forward"',
    "classic balancer": classic_balancer,
    "Nginx Proxy Manager": proxy_manager,
    "its redirection hosts": lambda r: proxy_manager(r, "", ""),
}
WITHOUT_REFERRERS = {"ALB", "classic balancer"}


def written(write, requests):
    return "".join(write(request) + "\n" for request in requests)
