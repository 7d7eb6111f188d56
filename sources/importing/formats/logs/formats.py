"""The formats that are known without being told."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

import polars as pl

from sources.importing.formats.logs.fields import FIELD_OF, lacking, plain
from sources.importing.formats.logs.format_strings import pattern_of
from sources.importing.problems import CannotImport

Rewrites = tuple[tuple[str, str], ...]


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    #: Has a group for each field, named as in fields.toml. JSON needs none.
    pattern: str = ""
    #: Of times with no offset, where the format fixes it.
    zone: str = ""
    #: Patterns and their replacements, which undo the format's own encoding.
    in_urls: Rewrites = ()
    in_agents: Rewrites = ()
    #: The pattern finds only the time, the request, the status and the `head` before them.
    has_unnamed_fields: bool = False
    #: Puts the unnamed fields where the common format has them, before they are told apart.
    as_common: Rewrites = ()


TIME = r"\[(?<time>[0-9]+[-/][^\]]+)\]"
OUTCOME = r'"(?<method>[^" ]*)(?: (?<uri>[^" ]*)(?: [^"]*)?)?" +(?<status>[0-9]{3}) [^ ]'
COMMON = Format(
    "common or combined", rf'^(?<head>[^\[]+){TIME}[^"]+{OUTCOME}', has_unnamed_fields=True
)
PROXY_MANAGER = (
    '$status - $request_method $scheme $host "$request_uri" [Client $remote_addr] '
    "[Length $length] [Gzip $ratio]"
)
BALANCER = (
    "$time_iso8601 $balancer $remote_addr:$port $backend $waiting $serving $answering $status "
    '$backend_status $received $sent "$request_method $request_uri $protocol"'
)
ENVOY = '[$start_time] "$request" $status $flags'
ENVOY_HEADERS = (
    '$received $sent $duration $waiting "$http_x_forwarded_for" "$http_user_agent" "$id" '
    '"$authority" "$backend"'
)
HAPROXY = Format(
    "HAProxy",
    rf"^(?<head>[^ ]+ ){TIME} [^ ]+ [^ ]+ [-+0-9/]+ (?<status>[0-9]{{3}}|-1) "
    r'[^"]+"(?<request>[^"]*)"',
    has_unnamed_fields=True,
    # The request's captured headers, as in {host|agent}, become quoted fields at the end.
    as_common=(
        (r"^([^ ]+):[0-9]+ ", "$1 "),  # the port, which would pass for the end of an IPv6 address
        (r'^([^\]]+\])[^{"]+(?:\{([^}]*)\})?.*', '$1 "GET /" "$2"'),
        (r"\|", '" "'),
    ),
)
# The first that fits a line reads it.
LINE_FORMATS = [
    COMMON,
    *(
        Format(name, pattern_of(format_string))
        for name, format_string in [
            (
                "Nginx Proxy Manager",
                f"[$time_local] $cache $backend_status {PROXY_MANAGER} [Sent-to $server] "
                '"$http_user_agent" "$http_referer"',
            ),
            (
                "Nginx Proxy Manager",
                f'[$time_local] {PROXY_MANAGER} "$http_user_agent" "$http_referer"',
            ),
            ("AWS Application Load Balancer", f'$type {BALANCER} "$http_user_agent"'),
            ("AWS Classic Load Balancer", f'{BALANCER} "$http_user_agent"'),
            ("Envoy", f"{ENVOY} {ENVOY_HEADERS}"),
            (
                "Istio",
                f'{ENVOY} $details $ending "$failure" {ENVOY_HEADERS} $cluster $from $to '
                "$remote_addr",
            ),
            (
                "Kinsta",
                '$host $remote_addr [$time_local] $request_method "$request_uri" $protocol '
                '$status "$http_referer" "$http_user_agent"',
            ),
        ]
    ),
    HAPROXY,
    # With brackets or quotes in front of the request. This pattern takes three times as long.
    replace(COMMON, pattern=rf"^(?<head>.+?){TIME}.+?{OUTCOME}"),
]

# A real plus follows a space or a bracket, as in "(+http://".
W3C = Format("W3C", zone="UTC", in_agents=((r"([^+(])\+", "$1 "),))
CLOUDFRONT = Format(
    "CloudFront",
    zone="UTC",
    in_urls=((r"%25([0-9A-Fa-f]{2})", "%$1"),),
    in_agents=((r"%(?:25)?([0-9A-Fa-f]{2})", r"\x$1"),),
)
JSON = Format("JSON")
# Formats whose lines name their fields, each under a name that gives it away.
TELLTALES = {
    "x_edge_location": CLOUDFRONT,
    "x_host_header": CLOUDFRONT,
    "downstreamstatus": Format("Traefik JSON"),
    "request_remote_addr": Format("Caddy JSON"),
    "request_remote_ip": Format("Caddy JSON"),
}

COLOUR = r"(?:\x1b\[[0-9;]*m)*"
INSTANT = r"[0-9]{4}-[0-9-]{5}T[0-9:.]+(?:Z|[-+][0-9:]+)"
# What other programs put in front of a line.
PREFIXES: Rewrites = (
    (rf"^(?:{COLOUR}[A-Za-z0-9_.-]+ +\| {COLOUR})+(?:{INSTANT} )?", ""),  # Docker Compose
    (rf"^{INSTANT} std(?:out|err) F ", ""),  # Kubernetes
    (rf"^(?:\[pod/[^\] ]+\] (?:{INSTANT} )?|{INSTANT} ([{{\[]))", "$1"),  # kubectl, docker logs -t
    (r"^[A-Za-z0-9_./-]+[._]log(?:[.-][0-9-]+)?(?:\.gz)?:", ""),  # grep
    (rf"^(?:<[0-9]+>)?(?:[A-Z][a-z]{{2}} [ 0-9]?[0-9] [0-9:]{{8}}|{INSTANT}) \S+ \S+: +", ""),
    # Caddy's console format: the time in UTC, the level, the logger, the message and JSON.
    (r"^([0-9/]{10} [0-9:.]+)\t[^\t]+\t([^\t]+)\t[^\t]+\t\{", '{"ts":"${1}Z","logger":"$2",'),
)


def rewritten(text: pl.Expr, rewrites: Rewrites) -> pl.Expr:
    for pattern, replacement in rewrites:
        text = text.str.replace_all(pattern, replacement)
    return text


def told_by(names: Iterable[str], otherwise: Format) -> Format:
    return next((TELLTALES[name] for name in TELLTALES if name in names), otherwise)


@lru_cache(maxsize=64)
def w3c(header: str) -> Format:
    """The format of the lines under a `#Fields:` header."""
    names = [plain(name) for name in header.split()]
    if missing := lacking(names):
        raise CannotImport(f"The log's #Fields line has no {missing}, so views cannot be told.")
    value = r'"[^"]*"|[^ \t]+'
    shapes = {"sc_status": r'"?(?:[0-9]{1,3}|-)?"?'}
    groups = (
        f"(?<{name}>{shapes.get(name, value)})"
        if name in FIELD_OF and name not in names[:index]
        else f"(?:{value})"
        for index, name in enumerate(names)
    )
    known = told_by(names, replace(W3C, zone="") if "time_local" in names else W3C)
    return replace(known, pattern="^" + r"[ \t]+".join(groups) + "$")
