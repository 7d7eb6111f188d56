"""Page views recorded on the server, for a Django site that does without the tracker."""

import logging

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from sources import conf, visits
from sources.recorders import record_action

logger = logging.getLogger(__name__)


def _is_page_view(request: HttpRequest, response: HttpResponse) -> bool:
    headers = request.headers
    is_html = response.get("Content-Type", "").startswith(("text/html", "application/xhtml"))
    # A 304 has no content type, so the request has to say what it wanted.
    is_cached_page = response.status_code == 304 and "text/html" in headers.get("Accept", "")
    is_fragment = "HX-Boosted" not in headers and (
        "HX-Request" in headers or headers.get("X-Requested-With") == "XMLHttpRequest"
    )
    return (
        request.method == "GET"
        and ((200 <= response.status_code < 300 and is_html) or is_cached_page)
        and not request.path.startswith(conf.excluded_paths())
        and "prefetch" not in headers.get("Sec-Purpose", headers.get("Purpose", ""))
        and not is_fragment
    )


class PageViewMiddleware(MiddlewareMixin):
    """A view names its page's item with `request.daytally_item = {"item_type": ..., ...}`."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if _is_page_view(request, response):
            try:
                action = record_action(
                    request, "PAGE_VIEW", **getattr(request, "daytally_item", {})
                )
                visits.note_tracked(action.url or "")
            except DatabaseError:
                logger.exception("A page view was not recorded")  # the visitor still gets the page
        return response
