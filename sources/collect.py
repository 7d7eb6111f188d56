"""The tracker's script and its endpoint. Nothing in a body is believed about its sender."""

import json
import logging
from functools import cache
from importlib.resources import files
from ipaddress import IPv6Network
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe

from sources import conf, rates, visits
from sources.addresses import page_url, referrer_url
from sources.catalog import clean_type
from sources.hosts import bare_host, is_own
from sources.models import UserAction
from sources.rows import storable, store

MAX_BODY_BYTES = 65_536
MAX_ACTIONS = 50
MAX_ACTION_TYPE = 64
MAX_ITEM_CODE = 191
OPEN_TO_PAGES = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Content-Type",
    "Access-Control-Max-Age": "86400",
}

logger = logging.getLogger(__name__)


class Refused(Exception):
    def __init__(self, status: int, message: str, **headers: str) -> None:
        self.response = JsonResponse(
            {"detail": message}, status=status, headers=OPEN_TO_PAGES | headers
        )


@cache
def _script() -> str:
    """Without comments and indentation, which every visitor would download."""
    source = files("sources").joinpath("static/daytally/tracker.js").read_text("utf-8")
    lines = map(str.strip, source.splitlines())
    return "\n".join(line for line in lines if line and not line.startswith("//"))


@login_not_required
@require_safe
@gzip_page
@cache_control(public=True, max_age=3600)
def tracker(request: HttpRequest) -> HttpResponse:
    headers = {"Access-Control-Allow-Origin": "*", "Cross-Origin-Resource-Policy": "cross-origin"}
    return HttpResponse(_script(), "text/javascript; charset=utf-8", headers=headers)


@login_not_required
@csrf_exempt
def collect(request: HttpRequest) -> HttpResponse:
    try:
        if request.method != "OPTIONS":
            _collect(request)
    except Refused as refusal:
        return refusal.response
    except DatabaseError as error:
        logger.warning("An action was not stored: %s", error)
        return Refused(503, "The database is not available.").response
    return HttpResponse(status=204, headers=OPEN_TO_PAGES)


def _collect(request: HttpRequest) -> None:
    if request.method != "POST":
        raise Refused(405, "Send actions with POST.", Allow="POST, OPTIONS")
    if not conf.domains():
        raise Refused(403, "Set DAYTALLY_DOMAINS to the site's own domains, as in example.com.")
    origin = request.META.get("HTTP_ORIGIN", "null")
    if origin != "null":
        _require_own(origin)
    visitor = visits.visitor(request)
    actions = _actions(request)
    _limit_rate(visitor["ip_address"] or "", len(actions))
    rows = [_row(action) | visitor for action in actions]
    for url in {row["url"] for row in rows if row["action_type"].upper() == "PAGE_VIEW"}:
        visits.note_tracked(url)
    store(UserAction, rows)


def _require_own(url: str) -> None:
    if not is_own(host := bare_host(url)):
        raise Refused(403, f"{host[:100]!r} is not one of DAYTALLY_DOMAINS.")


def _limit_rate(address: str, actions: int) -> None:
    # One IPv6 subscriber has a whole /64.
    sender = IPv6Network((address, 64), strict=False) if ":" in address else address
    if (limit := conf.collect_rate()) and rates.count(f"collect:{sender}", 60, actions) > limit:
        raise Refused(429, f"Over {limit:,} actions a minute.", **{"Retry-After": "60"})


def _actions(request: HttpRequest) -> list[dict[str, Any]]:
    body = request.read(MAX_BODY_BYTES + 1)
    if len(body) > MAX_BODY_BYTES:
        raise Refused(413, f"The body is over {MAX_BODY_BYTES:,} bytes.")
    try:
        parsed = json.loads(body)
    except (ValueError, RecursionError):
        raise Refused(400, "The body is not JSON, or nests too deeply.") from None
    actions = parsed if isinstance(parsed, list) else [parsed]
    if len(actions) > MAX_ACTIONS:
        raise Refused(413, f"The list has over {MAX_ACTIONS} actions.")
    for action in actions:
        if not isinstance(action, dict) or any(isinstance(v, dict | list) for v in action.values()):
            raise Refused(400, "An action is an object of texts and numbers, with nothing nested.")
    return actions


def _row(action: dict[str, Any]) -> dict[str, Any]:
    """A bad optional value is left out."""
    action_type = _text(action.get("action_type"), MAX_ACTION_TYPE)
    if not action_type:
        raise Refused(400, f"action_type needs 1 to {MAX_ACTION_TYPE} characters.")
    url = visits.sent_url(storable(action.get("url")), page_url)
    if not url or not url.startswith(("http://", "https://")):
        raise Refused(400, "url needs the page's full address, as in https://example.com/.")
    _require_own(url)
    return {
        "action_type": action_type,
        "url": url,
        "referrer": visits.sent_url(action.get("referrer"), referrer_url),
        "user_id": visits.signed_user(action.get("user")),
        "item_type": clean_type(_text(action.get("item_type"), MAX_ITEM_CODE)),
        "item_code": _text(action.get("item_code"), MAX_ITEM_CODE),
        **{name: _integer(action.get(name)) for name in ("item_id", "action_time", "scroll_depth")},
    }


def _text(value: object, limit: int) -> str | None:
    text = str(value).strip() if type(value) in (str, int) else ""
    return text if 0 < len(text) <= limit else None


def _integer(value: object) -> int | None:
    try:
        number = round(value) if isinstance(value, float) else int(str(value))
    except (ValueError, OverflowError):
        return None
    return number if abs(number) < 2**63 else None
