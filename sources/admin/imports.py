"""Uploading a file, seeing what it holds before it goes in, and taking an import back."""

from decimal import Decimal
from pathlib import Path
from typing import Any

from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from sources.admin.import_forms import OptionsForm, UploadForm
from sources.admin.import_labels import COLUMNS, KIND_NAMES
from sources.admin.reading_form import ReadingForm
from sources.admin_site import NoDeleteAdmin, require
from sources.importing import jobs, raw_input
from sources.models import Import
from sources.rows import storable
from sources.signals import idle_readers


class ImportAdmin(NoDeleteAdmin):
    list_display = ["id", "file_name", "kind", "state", "rows", "user", "created_at"]
    list_display_links = ["id", "file_name"]
    list_filter = ["kind", "state"]
    ordering = ["-id"]
    actions = None

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_view_permission(request) or self.has_add_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_undo_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("daytally_sources.undo_import")

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        pages = {"undo": self.undo_view, "rejected": self.rejected_view}
        return [
            path(f"<int:number>/{name}/", guarded(view), name=self.url_name(name))
            for name, view in pages.items()
        ] + super().get_urls()

    def add_view(self, request: HttpRequest, *_args: Any, **_kwargs: Any) -> HttpResponse:
        require(self.has_add_permission(request))
        form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
        if not form.is_valid():
            return self.render(request, "imports/upload", title=_("Import a file"), form=form)
        file = form.cleaned_data["file"]
        record = Import(
            kind=form.cleaned_data["kind"],
            file_name=storable(file.name),
            options=form.options,
            user=request.user.get_username(),
        )
        jobs.upload(record, file)
        self.log_addition(request, record, "Uploaded")
        return self.redirect_to("change", record.pk)

    def change_view(
        self, request: HttpRequest, object_id: str, *_args: Any, **_kwargs: Any
    ) -> HttpResponse:
        require(self.has_view_permission(request))
        if not (record := self.get_object(request, object_id)):
            raise Http404
        is_waiting = record.state in (Import.State.CHECKED, Import.State.FAILED)
        may_go_on = is_waiting and self.has_add_permission(request) and record.upload_parts.exists()
        data = request.POST if request.method == "POST" else None
        form = ReadingForm(record.kind, record.options, record.summary.get("survey", {}), data)
        if request.method == "POST":
            require(self.has_add_permission(request))
            if not may_go_on or self._go_on(request, record, form):
                return self.redirect_to("change", record.pk)
        summary, added = record.summary, record.summary.get("added", {})
        paid = sorted(summary.get("paid", {}).items())
        return self.render(
            request,
            "imports/import",
            title=_("Import %(record)s") % {"record": record},
            record=record,
            kind=KIND_NAMES.get(record.kind, record.kind),
            added=[(KIND_NAMES[kind], rows) for kind, rows in sorted(added.items(), reverse=True)],
            paid=[(currency, orders, Decimal(revenue)) for currency, (orders, revenue) in paid],
            columns=[
                (COLUMNS.get(c, c), header, how) for c, header, how in summary.get("columns", [])
            ],
            options=[
                (f.label, f.value()) for f in OptionsForm(initial=record.options) if f.value()
            ],
            form=form if may_go_on else None,
            causes=(may_go_on and form.causes) or record.error.splitlines(),
            idle=idle_readers(added) if record.state == Import.State.DONE else [],
            may_undo=record.can_be_undone and self.has_undo_permission(request),
        )

    def _go_on(self, request: HttpRequest, record: Import, form: ReadingForm) -> bool:
        """Returns whether the request was taken."""
        if "discard" in request.POST:
            raw_input.discard_upload(record)
            return True
        if not form.is_valid():
            return False
        record.options = form.options
        if "import" in request.POST and record.state == Import.State.CHECKED:
            self.log_change(request, record, "Imported")
            jobs.ask(record, Import.State.IMPORTING)
        else:
            jobs.ask(record, Import.State.CHECKING)
        return True

    def undo_view(self, request: HttpRequest, number: int) -> HttpResponse:
        require(self.has_undo_permission(request))
        record = get_object_or_404(Import, pk=number)
        if record.can_be_undone:
            if request.method != "POST":
                title = _("Undo this import?")
                return self.render(request, "imports/undo", title=title, record=record)
            self.log_change(request, record, "Undone")
            jobs.ask(record, Import.State.UNDOING)
        return self.redirect_to("change", record.pk)

    def rejected_view(self, request: HttpRequest, number: int) -> FileResponse:
        # The lines are raw input, so those who may only see the list do not get them.
        require(self.has_add_permission(request))
        file = Path(get_object_or_404(Import, pk=number).summary.get("rejected_file", ""))
        if not file.is_file():
            raise Http404("The file of rejected lines is not on this node.")
        return FileResponse(file.open("rb"), as_attachment=True)
