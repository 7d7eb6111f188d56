"""Dead letters in the admin: the row, the reason, and Retry."""

import re

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from appenders import control
from appenders.admin.buttons import OPERATE, log_press
from appenders.errors import Refusal
from appenders.models import DeadLetter
from appenders.registry import all_appenders
from stats.frames import read_frame

_LONGEST_VALUE = 500
_SECRET = re.compile("password|secret|token", re.IGNORECASE)


class DeadLetterAdmin(admin.ModelAdmin):
    list_display = ["row_key", "appender", "reason", "created_at"]
    list_filter = ["appender"]
    fields = readonly_fields = ("appender", "row_key", "reason", "created_at", "history_row")
    actions = ["retry"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_operate_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(OPERATE)

    @admin.display(description=_("Row in history"))
    def history_row(self, letter: DeadLetter) -> str:
        for appender in all_appenders():
            if appender.saved_name == letter.appender and not letter.row_key.startswith("#"):
                fields = [field.attname for field in appender.model._meta.concrete_fields]
                # A developer's appender may read a table of accounts.
                fields = [name for name in fields if not _SECRET.search(name)]
                for row in read_frame(
                    appender.history.filter(pk=letter.row_key), fields
                ).to_dicts():
                    cells = [
                        (k, "" if v is None else str(v)[:_LONGEST_VALUE]) for k, v in row.items()
                    ]
                    lines = format_html_join("", "<tr><th>{}</th><td>{}</td></tr>", cells)
                    return format_html("<table>{}</table>", lines)
        return gettext("The row is no longer in history.")

    @admin.action(description=_("Retry"), permissions=["operate"])
    def retry(self, request: HttpRequest, letters: QuerySet[DeadLetter]) -> None:
        for appender in all_appenders():
            if keys := list(
                letters.filter(appender=appender.saved_name).values_list("row_key", flat=True)
            ):
                try:
                    counted = control.retry(appender, keys)
                except Refusal as refusal:
                    messages.error(request, str(refusal))
                    continue
                log_press(request, "retry", appender)
                figures = {"name": appender.name, "counted": counted, "tried": len(keys)}
                messages.info(
                    request, gettext("%(name)s: %(counted)d of %(tried)d counted.") % figures
                )
