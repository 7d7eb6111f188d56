"""The dashboard's pages, as HTML or CSV, inside an admin site."""

from typing import Any

from django.contrib.admin import AdminSite
from django.contrib.auth.decorators import permission_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import URLPattern, path
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe
from django.views.i18n import set_language

from dashboard import formats, staleness, tables
from dashboard.active_now import active_now
from dashboard.chart_script import chart_script
from dashboard.chrome import chrome
from dashboard.exports import csv_response
from dashboard.inventory import BadQuestion, Inventory, UnknownItem
from dashboard.links import OVERVIEW_URL_NAME
from dashboard.models import VIEW_STATISTICS
from dashboard.pages import PAGES
from dashboard.pages.layout import Layout
from dashboard.question import Question
from dashboard.trend import Trend
from sources.admin_site import admin_site
from stats.queries import rollups


def admin_urls(site: AdminSite) -> list[URLPattern]:
    def guarded(view: Any, *, cacheable: bool = False) -> Any:
        permitted = permission_required(VIEW_STATISTICS, raise_exception=True)(view)
        return site.admin_view(permitted, cacheable)

    return [
        path("", guarded(show_page), {"page": "overview"}, name=OVERVIEW_URL_NAME),
        *(
            path(f"{page}/", guarded(show_page), {"page": page}, name=f"daytally_{page}")
            for page in PAGES
            if page != "overview"
        ),
        path("active-now/", guarded(show_active_now), name="daytally_active_now"),
        path("language/", site.admin_view(set_language), name="daytally_language"),
        path(
            "plotly-<str:version>.js",
            guarded(chart_script, cacheable=True),
            name="daytally_chart_script",
        ),
    ]


@require_safe
def show_page(request: HttpRequest, page: str) -> HttpResponse:
    request.current_app = admin_site().name
    inventory = Inventory()
    try:
        question = Question(request.GET, inventory)
        layout = PAGES[page](question)
        table = _asked_table(layout, question)
    except BadQuestion as fault:
        return _refuse(request, page, fault, inventory)
    if question.asked["format"] == "csv":
        return _export(layout, table, question)
    feeding = inventory.feeding(layout.sources)
    context = chrome(request, page, question)
    context |= {
        "title": layout.title or context["title"],
        "details": layout.subtitle,
        "question": question,
        "notices": [
            *staleness.notices(feeding),
            *staleness.older_rules_notices(feeding, question.selection),
        ],
    }
    if not inventory.span:
        return render(request, "daytally/dashboard/empty.html", context)
    if table:
        with rollups.read_together(()):
            context["sheet"] = tables.sheet(table, question, alone=True)
        return render(request, "daytally/dashboard/ranking.html", context)
    return render(request, "daytally/dashboard/page.html", context | _figures(layout, question))


@require_safe
def show_active_now(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"text": formats.figure(active_now(), "count")})


def _refuse(
    request: HttpRequest, page: str, fault: BadQuestion, inventory: Inventory
) -> HttpResponse:
    context = chrome(request, page, Question.salvaged(request.GET, inventory)) | {"fault": fault}
    status = 400
    if isinstance(fault, UnknownItem):
        context["title"], context["picker"], status = _("Unknown item"), None, 404
    return render(request, "daytally/dashboard/fault.html", context, status=status)


def _asked_table(layout: Layout, question: Question) -> tables.Table | None:
    by_key = {table.key: table for table in layout.tables}
    if (key := question.asked["table"]) and key not in by_key:
        raise BadQuestion(
            _("This page has no table “%(key)s”. It has: %(keys)s.")
            % {"key": key, "keys": ", ".join(by_key)}
        )
    return by_key.get(key)


def _export(layout: Layout, table: tables.Table | None, question: Question) -> HttpResponse:
    period = question.selection.period
    if table:
        return csv_response(table.key, period, tables.exported(table, question))
    trend = Trend(layout.subject, layout.metrics, question)
    return csv_response(trend.charted.metric.key, period, trend.exported())


def _figures(layout: Layout, question: Question) -> dict[str, Any]:
    trend = Trend(layout.subject, layout.metrics, question)
    chart = trend.chart()
    with rollups.read_together(
        [key for t in layout.tables if not t.is_costly for key in t.sources]
    ):
        sheets = [tables.sheet(table, question, alone=False) for table in layout.tables]
    statistics = question.inventory.statistics.values()
    return {
        "trend": trend,
        "chart": chart,
        "chart_rows": zip(chart["now"], chart["before"] or chart["now"], strict=True),
        "sheets": [sheet for sheet in sheets if sheet.rows or not sheet.table.hides_when_empty],
        "statistics": sorted(statistics, key=lambda statistic: str(statistic.label)),
    }
