from django.apps import AppConfig
from django.core import checks
from django.utils.translation import gettext_lazy as _


class SourcesConfig(AppConfig):
    name = "sources"
    label = "daytally_sources"
    verbose_name = _("History")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from sources.parsing.countries import check_country_file

        checks.register(check_country_file, "daytally")
