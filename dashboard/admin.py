from django.contrib import admin
from django.http import HttpRequest
from django.urls import URLPattern

from dashboard.models import VIEW_STATISTICS, Statistics
from sources.admin_site import admin_site


@admin.register(Statistics, site=admin_site())
class StatisticsAdmin(admin.ModelAdmin):
    def get_urls(self) -> list[URLPattern]:
        from dashboard.views import admin_urls  # commands need none of its imports

        return admin_urls(self.admin_site)

    def get_model_perms(self, request: HttpRequest) -> dict[str, bool]:
        return {"view": request.user.has_perm(VIEW_STATISTICS)}
