"""The appender panel, and each appender's own page."""

from datetime import datetime
from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext as _

from appenders.admin.buttons import BUTTONS, OPERATE, DaysForm, press, presses
from appenders.base import BaseAppender
from appenders.models import Checkpoint, Job
from appenders.monitoring import status
from appenders.operations import jobs
from appenders.registry import all_appenders
from sources.http.proxies import untrusted_forwarder

#: Counting a backlog's rows on every refresh would slow the counting of the backlog itself.
MOST_PENDING = 100_000
_PREFIX = "daytally_appenders_checkpoint"


class PanelAdmin(admin.ModelAdmin):
    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("", guarded(self.panel), name=f"{_PREFIX}_changelist"),
            path("<slug:action>-all/", guarded(self.act), name="daytally_all_appenders"),
            path("<str:name>/change/", guarded(self.page), name=f"{_PREFIX}_change"),
            path("<str:name>/<slug:action>/", guarded(self.act), name="daytally_appender_action"),
        ]

    def has_view_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return super().has_view_permission(request) or request.user.has_perm(OPERATE)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def panel(self, request: HttpRequest) -> HttpResponse:
        self._require(self.has_view_permission(request))
        statuses = status.statuses(most_pending=MOST_PENDING)
        forwarder = untrusted_forwarder()
        return self._render(
            request, "panel", _("Appenders"), statuses=statuses, forwarder=forwarder
        )

    def page(self, request: HttpRequest, name: str) -> HttpResponse:
        self._require(self.has_view_permission(request))
        appender = _appender_or_404(name)
        checkpoint = Checkpoint.objects.filter(name=appender.saved_name).first() or Checkpoint()
        runs = [run | {"at": datetime.fromisoformat(run["at"])} for run in checkpoint.recent_runs]
        (current,) = status.statuses([appender], MOST_PENDING)
        return self._render(
            request,
            "appender",
            appender.name,
            appender=appender,
            table=appender.model._meta.db_table,
            status=current,
            statuses=[current],
            runs=runs[::-1],
            jobs=Job.objects.filter(appender=appender.name).order_by("-pk"),
            kept_details=jobs.KEPT_DETAILS,
            presses=presses(appender),
        )

    def act(self, request: HttpRequest, action: str, name: str | None = None) -> HttpResponse:
        self._require(request.user.has_perm(OPERATE))
        if action not in (BUTTONS if name else ("start", "stop")):
            raise Http404
        button, appenders = BUTTONS[action], [_appender_or_404(name)] if name else all_appenders()
        form = DaysForm(
            request.POST if request.method == "POST" else None, initial=request.GET.dict()
        )
        if form.is_valid():
            press(request, action, appenders, **form.cleaned_data)
            if name and (action in Job.Kind.values or "from_page" in request.POST):
                return redirect(f"{self.admin_site.name}:{_PREFIX}_change", name)
            return redirect(f"{self.admin_site.name}:{_PREFIX}_changelist")
        if not button.question:
            return HttpResponseNotAllowed(["POST"])
        title = f"{button.label} {appenders[0].name}?"
        return self._render(
            request,
            "question",
            title,
            appender=appenders[0],
            action=action,
            button=button,
            form=form,
        )

    def _render(self, request: HttpRequest, page: str, title: str, **context: Any) -> HttpResponse:
        request.current_app = self.admin_site.name
        # A refresh gets no frame, whose messages it would take from the page that they are for.
        is_refresh = "HX-Request" in request.headers
        context |= {} if is_refresh else self.admin_site.each_context(request)
        context |= {
            "frame": f"daytally/panel/{'live' if is_refresh else 'base'}.html",
            "title": title,
            "opts": self.opts,
            "can_operate": request.user.has_perm(OPERATE),
            "most_pending": MOST_PENDING,
            "heartbeat": status.heartbeat(),
        }
        return TemplateResponse(request, f"daytally/panel/{page}.html", context)

    @staticmethod
    def _require(is_allowed: bool) -> None:
        if not is_allowed:
            raise PermissionDenied


def _appender_or_404(name: str) -> BaseAppender:
    appenders = {appender.name: appender for appender in all_appenders()}
    # The admin's own links, such as its recent actions, escape underscores.
    if found := appenders.get(name) or appenders.get(unquote(name)):
        return found
    raise Http404
