"""Read-only lists of history and the catalog. They page by id and never count a table."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.core.paginator import Paginator
from django.db import models
from django.http import HttpRequest
from django.utils.functional import cached_property
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from sources.models import own_fields

CELL_CHARACTERS = 60


class OnePage(Paginator):
    @cached_property
    def count(self) -> int:
        """Enough to know whether older rows follow."""
        rows: Any = self.object_list
        return len(rows.values_list("pk")[: self.per_page + 1])


class NewestFirst(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        self.full_result_count = self.result_count  # or the search box would show it as a total

    @property
    def older_url(self) -> str | None:
        rows = list(self.result_list)
        return self.get_query_string({"id__lt": rows[-1].pk}) if self.multi_page else None

    @property
    def newest_url(self) -> str | None:
        return self.get_query_string(remove=["id__lt"]) if "id__lt" in self.params else None


def _shortened(field: models.Field) -> Any:
    @admin.display(description=field.verbose_name)
    def cell(row: models.Model) -> str | None:
        text = getattr(row, field.name)
        return text and Truncator(text).chars(CELL_CHARACTERS)

    cell.__name__ = field.name
    return cell


class HistoryAdmin(admin.ModelAdmin):
    change_list_template = "daytally/history_list.html"
    paginator = OnePage
    ordering = ["-id"]
    sortable_by = ()
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_max_show_all = 0
    actions = None

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        fields = own_fields(self.model)
        return [
            "id",
            *(_shortened(f) if isinstance(f, models.TextField) else f.name for f in fields),
        ]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return NewestFirst

    def get_search_fields(self, request: HttpRequest) -> list[str]:
        """Only what an index finds."""
        return ["id", *(index.fields[0] for index in self.model._meta.indexes)]

    @property
    def search_help_text(self) -> str:  # type: ignore[override]
        columns = ", ".join(self.get_search_fields(HttpRequest()))
        return _("Finds an exact value of: %(columns)s") % {"columns": columns}

    def get_search_results(
        self, request: HttpRequest, queryset: models.QuerySet, search_term: str
    ) -> tuple[models.QuerySet, bool]:
        if not (term := search_term.strip()):
            return queryset, False
        is_number = term.isascii() and term.isdigit() and len(term) <= 19
        matches = models.Q(pk__in=[])
        for name in self.get_search_fields(request):
            if is_number or isinstance(self.model._meta.get_field(name), models.TextField):
                matches |= models.Q(**{name: term})
        return queryset.filter(matches), False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ItemAdmin(HistoryAdmin):
    def get_search_fields(self, request: HttpRequest) -> list[str]:
        return ["item_id", "code", "name"]
