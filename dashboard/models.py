from django.db import models
from django.utils.translation import gettext_lazy as _

VIEW_STATISTICS = "daytally_dashboard.view_statistics"


class Statistics(models.Model):
    """Has no table. It gives the dashboard its permission and its place in an admin site."""

    class Meta:
        managed = False
        default_permissions = ("view",)
        verbose_name = _("statistics")
        verbose_name_plural = _("statistics")
