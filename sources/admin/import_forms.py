"""The options of `import_history`, as a form."""

from dataclasses import fields
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from sources.importing.options import KINDS, Options
from sources.importing.problems import CannotImport

MAX_UPLOAD_BYTES = 200_000_000
FROM_THE_FILE = ("", _("As the file shows"))


class PairsField(forms.CharField):
    widget = forms.Textarea(attrs={"rows": 2, "cols": 40})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class DayField(forms.DateField):
    widget = forms.DateInput(attrs={"type": "date"})

    def clean(self, value: Any) -> str:
        return str(super().clean(value) or "")


class OptionsForm(forms.Form):
    site = forms.CharField(label=_("Site"), help_text=_("For an access log: example.com"))
    only_host = forms.CharField(label=_("Only this host"))
    log_format = forms.CharField(label=_("Log format"))
    currency = forms.CharField(label=_("Currency"), help_text=_("For sales that name none: USD"))
    since = DayField(label=_("First day"))
    until = DayField(label=_("Last day"))
    time_zone = forms.CharField(
        label=_("Time zone"), help_text=_("Of times with no offset, if it is not the site's")
    )
    date_order = forms.ChoiceField(
        label=_("Dates"), choices=[FROM_THE_FILE, ("dmy", "31/01/2026"), ("mdy", "01/31/2026")]
    )
    decimal = forms.ChoiceField(
        label=_("Numbers"), choices=[FROM_THE_FILE, ("point", "1,234.50"), ("comma", "1.234,50")]
    )
    encoding = forms.CharField(label=_("Encoding"), help_text=_("If it is not UTF-8: cp1252"))
    map = PairsField(label=_("Columns"), help_text=_("One a line: order_id=Receipt"))
    status = PairsField(label=_("Statuses"), help_text=_("For sales, one a line: shipped=PAID"))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for option in fields(Options):
            field = self.fields[option.name]
            field.required = False
            # Messages name the command's options, so each field shows which one it is.
            field.help_text = f"{field.help_text} (--{option.name.replace('_', '-')})".strip()

    def clean(self) -> None:
        given = {f.name: value for f in fields(Options) if (value := self.cleaned_data.get(f.name))}
        try:
            self.options = Options(**given).given()
        except CannotImport as problem:
            raise forms.ValidationError(str(problem)) from None


class UploadForm(OptionsForm):
    file = forms.FileField(
        label=_("File"), help_text=_("CSV, JSON Lines or an access log, plain or gzipped")
    )
    kind = forms.ChoiceField(
        label=_("Kind"), choices=[("", "---------"), *((kind, kind) for kind in reversed(KINDS))]
    )
    field_order = ["file", "kind"]

    def clean_file(self) -> Any:
        file = self.cleaned_data["file"]
        if file.size > MAX_UPLOAD_BYTES:
            message = _("The file is over 200 MB. Gzip it, or use the import_history command.")
            raise forms.ValidationError(message)
        return file
