"""Lets a load balancer ask for /healthz by address, and over plain HTTP."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from appenders.monitoring.views import health


class HealthMiddleware:
    """Goes first, before the middleware that checks `Host` or redirects to HTTPS.

    Skipping the check is safe: the answer holds no link, and no cache may keep it.
    """

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        # The first test spares every other request the second.
        if request.path.endswith("/healthz") and request.path == reverse("daytally_health"):
            return health(request)
        return self.get_response(request)
