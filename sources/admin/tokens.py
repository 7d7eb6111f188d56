"""Making and revoking API tokens."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from sources.admin_site import NoDeleteAdmin
from sources.http import receipts, tokens
from sources.models import Token


class AlreadyMade(Exception):
    """The same form was sent again, as a reload does."""


class TokenAdmin(NoDeleteAdmin):
    list_display = ["name", "scope", "hint", "created_at", "last_used_at", "revoked_at"]
    ordering = ["-id"]
    actions = ["revoke"]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return self.list_display[1:] if obj else []  # type: ignore[return-value]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=["name"])
        # Django masks the CSRF token anew for each form that it shows, so only a repeat is equal.
        elif receipts.claim(f"token {request.POST.urlencode()}"):
            raise AlreadyMade
        else:
            obj.secret = tokens.issue(obj)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().add_view(request, *args, **kwargs)
        except AlreadyMade:
            text = _(
                "The token “%(name)s” was already made, and cannot be shown again. "
                "If you did not copy it, revoke it and make another."
            )
            self.message_user(request, text % {"name": request.POST["name"]}, messages.WARNING)
            return self.response_post_save_add(request, None)

    def response_add(self, request: HttpRequest, obj: Any, *_args: Any) -> HttpResponse:
        """A page, not a message: messages pass through a cookie or the session table."""
        return self.render(request, "tokens/created", title=_("Copy the token now"), token=obj)

    @admin.action(description=_("Revoke the selected tokens"), permissions=["change"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Token]) -> None:
        live = list(queryset.filter(revoked_at=None))
        for token in live:
            token.revoked_at = timezone.now()
            token.save(update_fields=["revoked_at"])
            self.log_change(request, token, "Revoked")
        self.message_user(request, _("Tokens revoked: %(count)d.") % {"count": len(live)})
