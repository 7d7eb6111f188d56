"""A page's query string, checked: its range, its item, and links that keep the range."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from dashboard.figures.declared import BadParameter, DeclaredStatistics
from dashboard.figures.selection import COMPARISONS, GRAINS, PRESETS, Selection
from dashboard.widgets.links import page_url
from stats.queries.coverage import Key
from stats.queries.periods import DAY
from stats.queries.reading import ItemKey

_RANGE_PARAMETERS = ("range", "from", "to", "step", "by", "compare")


def _choice(choices: dict[str, Any]) -> forms.Field:
    message = _("Choose one of: %(choices)s.")
    return forms.ChoiceField(
        choices=choices.items(),
        required=False,
        error_messages={"invalid_choice": message % {"choices": ", ".join(choices)}},
    )


def parameters(given: QueryDict) -> dict[str, Any]:
    no_day = {"invalid": _("Write a real day as YYYY-MM-DD.")}
    form = forms.Form(given)
    form.fields = {
        "metric": forms.CharField(required=False, strip=False),
        "table": forms.CharField(required=False),
        "property": forms.CharField(required=False),
        "q": forms.CharField(required=False, max_length=200),
        "page": forms.IntegerField(required=False, min_value=1),
        "statistic": forms.CharField(required=False),
        "type": forms.CharField(required=False, strip=False),
        "item_type": forms.CharField(required=False),
        "item_id": forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1),
        "range": _choice(PRESETS),
        "by": _choice(GRAINS),
        "compare": _choice(COMPARISONS),
        "step": _choice({"days": "days"}),
        "format": _choice({"csv": "CSV"}),
        "from": forms.DateField(required=False, input_formats=["%Y-%m-%d"], error_messages=no_day),
        "to": forms.DateField(required=False, input_formats=["%Y-%m-%d"], error_messages=no_day),
    }
    if not form.is_valid():
        faults = [f"{name}: {' '.join(map(str, errors))}" for name, errors in form.errors.items()]
        raise BadParameter(" ".join(faults))
    return form.cleaned_data


class PageQuery:
    def __init__(self, given: QueryDict, declared: DeclaredStatistics) -> None:
        self.declared = declared
        self.asked = parameters(given)
        self.selection = Selection.of(self.asked, declared.span)
        self.range_parameters = {name: given[name] for name in _RANGE_PARAMETERS if given.get(name)}
        self._page_url = cache(page_url)

    @classmethod
    def salvaged(cls, given: QueryDict, declared: DeclaredStatistics) -> "PageQuery":
        """The range of a bad query, without the part that is at fault."""
        for faulty in [(), ("from", "to"), ("by",), ("compare",), ("range", "step")]:
            kept = {name: given.get(name, "") for name in _RANGE_PARAMETERS if name not in faulty}
            with suppress(BadParameter):
                return cls(QueryDict(urlencode(kept)), declared)
        return cls(QueryDict(), declared)

    @property
    def item(self) -> ItemKey | None:
        item_type, item_id = self.asked["item_type"], self.asked["item_id"]
        return ItemKey(item_type.lower(), item_id) if item_type and item_id else None

    def selection_for(self, sources: Collection[Key]) -> Selection:
        """The range, for statistics whose history may have begun later than the site's.

        Visits are compared only after the last day on which they are not known.
        """
        unknown = self.declared.unknown_days_of(sources)
        known_from = [day + DAY for day in unknown if self.selection.reads(day)]
        first = max([self.declared.first_counted(sources), *known_from])
        return replace(self.selection, first_counted=first)

    def unknown_days(self, sources: Collection[Key]) -> list[date]:
        """Those of the range that these statistics lack."""
        return [d for d in self.declared.unknown_days_of(sources) if d in self.selection.period]

    def link(self, page: str, **parameters: object) -> str:
        """Another page, over the same range."""
        query = urlencode(self.range_parameters | parameters)
        return f"{self._page_url(page)}?{query}" if query else self._page_url(page)
