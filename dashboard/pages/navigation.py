"""What surrounds every page: its tabs, its links to the admin, and the range picker."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest

from dashboard.pages import TABS
from dashboard.widgets.links import admin_index_url, admin_url
from dashboard.widgets.page_query import PageQuery
from dashboard.widgets.picker import picker
from sources.admin_site import admin_site

_LANGUAGES = {"en": "English", "vi": "Tiếng Việt"}


def navigation(request: HttpRequest, page: str, query: PageQuery) -> dict[str, Any]:
    context = admin_site().each_context(request)
    other_apps = [a for a in context["available_apps"] if a["app_label"] != "daytally_dashboard"]
    may_see_panel = request.user.has_perm("daytally_appenders.view_checkpoint")
    can_switch_language = hasattr(request, "LANGUAGE_CODE")  # set by LocaleMiddleware
    offered = {code for code, _ in settings.LANGUAGES} if can_switch_language else set()
    return context | {
        "is_nav_sidebar_enabled": False,
        "page": page,
        "title": TABS.get(page, ""),
        "tabs": [(key, label, query.link(key)) for key, label in TABS.items()],
        "panel_url": may_see_panel and admin_url("daytally_appenders_checkpoint_changelist"),
        "admin_url": other_apps and admin_index_url(),
        "languages": {code: name for code, name in _LANGUAGES.items() if code in offered},
        "picker": picker(query, request.GET),
    }
