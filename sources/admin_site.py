"""The admin site that Daytally's pages join, and what those pages share."""

from typing import Any

from django.conf import settings
from django.contrib.admin import AdminSite, ModelAdmin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.module_loading import import_string


def admin_site() -> AdminSite:
    site: AdminSite = import_string(
        getattr(settings, "DAYTALLY_ADMIN_SITE", "django.contrib.admin.site")
    )
    return site


def require(is_allowed: object) -> None:
    if not is_allowed:
        raise PermissionDenied


class NoDeleteAdmin(ModelAdmin):
    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def render(self, request: HttpRequest, page: str, **context: Any) -> HttpResponse:
        request.current_app = self.admin_site.name
        context = {**self.admin_site.each_context(request), "opts": self.opts, **context}
        return TemplateResponse(request, f"daytally/{page}.html", context)

    def url_name(self, view: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{view}"

    def redirect_to(self, view: str, *args: Any) -> HttpResponse:
        return redirect(f"{self.admin_site.name}:{self.url_name(view)}", *args)


class ReadOnlyAdmin(NoDeleteAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
