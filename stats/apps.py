from django.apps import AppConfig
from django.core import checks
from django.utils.translation import gettext_lazy as _


class StatsConfig(AppConfig):
    name = "stats"
    label = "daytally_stats"
    verbose_name = _("Statistics")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from stats.sql.versions import check_database_versions

        checks.register(check_database_versions, "daytally")
