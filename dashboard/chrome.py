"""What surrounds every page: its tabs, its links to the admin, and the range picker."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from appenders.clock import today
from dashboard import formats
from dashboard.chart_script import plotly_version
from dashboard.links import admin_index_url, admin_url
from dashboard.pages import TABS
from dashboard.question import Question
from dashboard.selection import COMPARISONS, GRAINS, PRESETS
from sources.admin_site import admin_site
from stats.queries.periods import EARLIEST, LATEST

_LANGUAGES = {"en": "English", "vi": "Tiếng Việt"}


def chrome(request: HttpRequest, page: str, question: Question) -> dict[str, Any]:
    context = admin_site().each_context(request)
    other_apps = [a for a in context["available_apps"] if a["app_label"] != "daytally_dashboard"]
    may_see_panel = request.user.has_perm("daytally_appenders.view_checkpoint")
    can_switch_language = hasattr(request, "LANGUAGE_CODE")  # set by LocaleMiddleware
    offered = {code for code, _ in settings.LANGUAGES} if can_switch_language else set()
    return context | {
        "is_nav_sidebar_enabled": False,
        "page": page,
        "title": TABS.get(page, ""),
        "tabs": [(key, label, question.link(key)) for key, label in TABS.items()],
        "panel_url": may_see_panel and admin_url("daytally_appenders_checkpoint_changelist"),
        "admin_url": other_apps and admin_index_url(),
        "languages": {code: name for code, name in _LANGUAGES.items() if code in offered},
        "chart_script_url": admin_url("daytally_chart_script", version=plotly_version()),
        "picker": _picker(question),
    }


def _picker(question: Question) -> dict[str, Any]:
    selection = question.selection
    period, compared = selection.period, selection.compared
    back, forward = period.shifted(-period.days), period.shifted(period.days)
    return {
        "selection": selection,
        "name": PRESETS.get(selection.preset) or formats.days(period),
        "days": formats.days(period),
        "compared_days": compared and formats.days(compared),
        "comparison": COMPARISONS[selection.comparison],
        "back": selection.preset != "all" and back.first >= EARLIEST and back,
        "forward": forward.first <= today() and forward.last <= LATEST and forward,
        "has_today": today() in period,
        "time_zone": timezone.get_default_timezone_name(),
        "presets": PRESETS,
        "grains": GRAINS,
        "comparisons": COMPARISONS,
    }
