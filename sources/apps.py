from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class SourcesConfig(AppConfig):
    name = "sources"
    label = "daytally_sources"
    verbose_name = _("History")
    default_auto_field = "django.db.models.BigAutoField"
