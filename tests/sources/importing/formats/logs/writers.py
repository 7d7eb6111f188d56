"""One request as each server writes it."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import reduce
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


def haproxy(r, captured=None):
    if captured is None:
        captured = "{" + "|".join([r.host, r.referrer.strip("-"), r.agent.strip("-")]) + "} {a|b} "
    tokyo = r.time + timedelta(hours=9)
    return (
        f"Oct  4 10:00:00 lb haproxy[14]: {r.client}:50123 [{tokyo:%d/%b/%Y:%H:%M:%S}.000] in~ "
        f"web/web1 10/0/30/69/109 {r.status} 2750 - - ---- 1/1/1/1/0 0/0 {captured}"
        f'"{r.method} {r.target} HTTP/1.1"'
    )


def envoy(r, details="", forwarded=None, end=""):
    return (
        f'[{r.iso}] "{r.method} {r.target} HTTP/2" {r.status} - {details}0 512 9 8 '
        f'"{forwarded or r.client}" "{r.agent}" "1b3b-6b5a" "{r.host}" "10.0.0.5:80"{end}'
    )


def istio(r):
    end = f" outbound|80||web.shop.svc.cluster.local 10.0.0.2:1 10.0.0.2:80 {r.with_port} - -"
    return envoy(r, 'via_upstream - "-" ', "-", end)


def kinsta(r):
    return (
        f'{r.host} {r.client} {r.stamp} {r.method} "{r.target}" HTTP/2.0 {r.status} '
        f'"{r.referrer}" "{r.agent}" 198.51.100.99 "/index.php" - 5.67 29392 0.000 -'
    )


def as_json(keys):
    """A writer that nests at the dots of its keys."""

    def write(r):
        entry = {}
        url = f"https://{r.host}{r.target}"
        values = [r.iso, r.client, r.host, r.method, r.target, url, r.status, r.referrer, r.agent]
        for key, value in zip(keys.split(), values, strict=True):
            *parents, last = key.split(".")
            reduce(lambda inner, name: inner.setdefault(name, {}), parents, entry)[last] = value
        entry.pop("-", None)
        return json.dumps(entry)

    return write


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
    "HAProxy": haproxy,
    "Envoy": envoy,
    "Istio": istio,
    "Kinsta": kinsta,
    "kubectl": lambda r: f"[pod/web-1/caddy] {r.iso} {caddy(r)}",
    "docker logs -t": lambda r: f"{r.iso} {caddy(r)}",
    "grep": lambda r: f"/var/log/nginx/access.log.2.gz:{vhost(r)}",
    "Cloudflare": as_json(
        "EdgeStartTimestamp ClientIP ClientRequestHost ClientRequestMethod ClientRequestURI - "
        "EdgeResponseStatus ClientRequestReferer ClientRequestUserAgent"
    ),
    "Google Cloud": as_json(
        "timestamp httpRequest.remoteIp - httpRequest.requestMethod - httpRequest.requestUrl "
        "httpRequest.status httpRequest.referer httpRequest.userAgent"
    ),
    "Elastic": as_json(
        "@timestamp source.ip url.domain http.request.method url.original - "
        "http.response.status_code http.request.referrer user_agent.original"
    ),
    "Fluentd": as_json("time remote host method path - code referer agent"),
    "the machine under host": lambda r: nginx_json(r).replace(
        '"host"', '"host": "web1.hoster.example", "http_host"'
    ),
}
WITHOUT_REFERRERS = {"ALB", "classic balancer", "Envoy", "Istio"}


def written(write, requests):
    return "".join(write(request) + "\n" for request in requests)
