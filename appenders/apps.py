from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class AppendersConfig(AppConfig):
    name = "appenders"
    label = "daytally_appenders"
    verbose_name = _("Counting")
    default_auto_field = "django.db.models.BigAutoField"
