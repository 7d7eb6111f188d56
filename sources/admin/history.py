"""Read-only lists of history and the catalog. They page by id and never count a table."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.core.paginator import Paginator
from django.db import models
from django.http import HttpRequest
from django.utils.functional import cached_property
from django.utils.html import format_html
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from sources.admin.item_labels import add_item_labels, is_id
from sources.admin_site import ReadOnlyAdmin
from sources.catalog import FIRST_GENERATED_ID, ITEM_COLUMNS
from sources.models import own_fields

CELL_CHARACTERS = 60
OLDER_THAN = "id__lt"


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
        # The search form and every link repeat these parameters, and must start at the newest row.
        self.params.pop(OLDER_THAN, None)
        self._is_older = self.filter_params.pop(OLDER_THAN, None) is not None
        add_item_labels(list(self.result_list))

    @property
    def older_url(self) -> str | None:
        rows = list(self.result_list)
        return self.get_query_string({OLDER_THAN: rows[-1].pk}) if self.multi_page else None

    @property
    def newest_url(self) -> str | None:
        return self.get_query_string() if self._is_older else None


def _column(field: models.Field) -> Any:
    item = ITEM_COLUMNS.get(field.model)
    names_item = item and item.name == field.name

    @admin.display(description=_("Item") if names_item else field.verbose_name)
    def cell(row: Any) -> Any:
        value = getattr(row, field.name)
        if label := row.item_labels.get(field.name):
            return format_html(
                '<span class="nowrap" title="{}">{}</span>', value, _shortened(label)
            )
        if field.name == "order_item_id" and isinstance(value, int) and value >= FIRST_GENERATED_ID:
            # An id this long, as imports make them, only tells which rows belong together.
            return format_html('<a href="?q={0}" title="{0}">…{1}</a>', value, str(value)[-6:])
        return _shortened(value) if isinstance(value, str) else value

    cell.__name__ = field.name
    return cell if isinstance(field, models.TextField | models.IntegerField) else field.name


def _shortened(text: str) -> str:
    return Truncator(text).chars(CELL_CHARACTERS)


class HistoryAdmin(ReadOnlyAdmin):
    change_list_template = "daytally/history_list.html"
    paginator = OnePage
    ordering = ["-id"]
    sortable_by = ()
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_max_show_all = 0
    actions = None

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return ["id", *map(_column, own_fields(self.model))]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        stored = [field.name for field in self.opts.fields if not field.primary_key]
        return [*self.get_readonly_fields(request, obj), *stored]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["in_catalog"] if self.model in ITEM_COLUMNS else []

    @admin.display(description=_("In the catalog"))
    def in_catalog(self, row: Any) -> str:
        add_item_labels([row])
        return "; ".join(row.item_labels.values()) or self.get_empty_value_display()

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
        matches = models.Q(pk__in=[])
        for name in self.get_search_fields(request):
            if is_id(term) or isinstance(self.model._meta.get_field(name), models.TextField):
                matches |= models.Q(**{name: term})
        return queryset.filter(matches), False


class ItemAdmin(HistoryAdmin):
    def get_search_fields(self, request: HttpRequest) -> list[str]:
        return ["item_id", "code", "name"]
