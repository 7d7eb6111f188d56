"""Making and revoking API tokens."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from sources import tokens
from sources.models import Token


class TokenAdmin(admin.ModelAdmin):
    list_display = ["name", "scope", "hint", "created_at", "last_used_at", "revoked_at"]
    ordering = ["-id"]
    actions = ["revoke"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return self.list_display[1:] if obj else []  # type: ignore[return-value]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=["name"])
        else:
            obj.secret = tokens.issue(obj)

    def response_add(self, request: HttpRequest, obj: Any, *_args: Any) -> HttpResponse:
        """A page, not a message: messages pass through a cookie or the session table."""
        context = {
            **self.admin_site.each_context(request),
            "opts": self.opts,
            "title": _("Copy the token now"),
            "token": obj,
        }
        return TemplateResponse(request, "daytally/tokens/created.html", context)

    @admin.action(description=_("Revoke the selected tokens"), permissions=["change"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Token]) -> None:
        live = list(queryset.filter(revoked_at=None))
        for token in live:
            token.revoked_at = timezone.now()
            token.save(update_fields=["revoked_at"])
            self.log_change(request, token, "Revoked")
        self.message_user(request, _("Tokens revoked: %(count)d.") % {"count": len(live)})
