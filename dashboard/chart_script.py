"""Serves plotly.js from its Python package, so that a project needs no static-files setting."""

from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page

_YEAR = 365 * 24 * 60 * 60


@cache
def plotly_version() -> str:
    return distribution("plotly").version


@gzip_page
@cache_control(max_age=_YEAR, immutable=True)
def chart_script(request: HttpRequest, version: str) -> HttpResponse:
    script = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
    return HttpResponse(script.read_bytes(), content_type="text/javascript; charset=utf-8")
