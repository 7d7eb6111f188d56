from typing import Any

from axes.backends import AxesStandaloneBackend
from django.http import HttpRequest


class Throttle(AxesStandaloneBackend):
    """Throttles logins over HTTP, and lets code call `authenticate()` without a request."""

    def authenticate(self, request: HttpRequest | None, **credentials: Any) -> None:
        if request is not None:
            super().authenticate(request, **credentials)
