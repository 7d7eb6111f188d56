"""The admin site that Daytally's pages join."""

from django.conf import settings
from django.contrib.admin import AdminSite
from django.utils.module_loading import import_string


def admin_site() -> AdminSite:
    site: AdminSite = import_string(
        getattr(settings, "DAYTALLY_ADMIN_SITE", "django.contrib.admin.site")
    )
    return site
