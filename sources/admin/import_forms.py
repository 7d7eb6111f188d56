"""The options of `import_history`, as forms."""

from dataclasses import fields
from typing import Any

from django import forms
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from sources.admin.import_labels import COLUMNS, KIND_NAMES
from sources.importing.options import KINDS, Options, header_key
from sources.importing.problems import CannotImport

MAX_UPLOAD_BYTES = 200_000_000
SAMPLE_CHARACTERS = 60
USUAL_COLUMNS = 14
FROM_THE_FILE = ("", _("As the file shows"))
LISTS = {option.name for option in fields(Options) if option.default_factory is list}
OF_LOGS = {"site", "only_host", "log_format"}
OF_SALES = {"currency", "order_prefix", "same_number"}
OF_TABLES = {"decimal", "sheet"}


class DayField(forms.DateField):
    widget = forms.DateInput(attrs={"type": "date"})

    def clean(self, value: Any) -> str:
        return str(super().clean(value) or "")


class OptionsForm(forms.Form):
    site = forms.CharField(label=_("Site"), help_text=_("For an access log: example.com"))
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
    sheet = forms.CharField(label=_("Sheet"), help_text=_("Of a workbook that has several"))
    only_host = forms.CharField(
        label=_("Only this host"), help_text=_("For a log of several sites: shop.example.com")
    )
    log_format = forms.CharField(
        label=_("Log format"), help_text=_("The format string from nginx's or Apache's settings")
    )
    order_prefix = forms.CharField(
        label=_("Prefix for order numbers"),
        help_text=_("For another shop's orders, or numbers that start again: north- or {year}-"),
    )
    same_number = forms.ChoiceField(
        label=_("Orders that history has"),
        choices=[
            ("", _("The later export holds")),
            ("add", _("These lines belong to them")),
            ("replace", _("This file replaces them")),
        ],
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for option in fields(Options):
            if option.name not in LISTS:
                self.fields[option.name].required = False

    def given(self) -> dict[str, Any]:
        return {option.name: self.cleaned_data.get(option.name) for option in fields(Options)}

    def clean(self) -> None:
        try:
            self.options = Options(
                **{n: value for n, value in self.given().items() if value}
            ).given()
        except CannotImport as error:
            for problem in error.problems:
                self.add_error(
                    problem.option if problem.option in self.fields else None, problem.cause
                )


class UploadForm(OptionsForm):
    file = forms.FileField(
        label=_("File"),
        help_text=_("CSV, .xlsx, JSON Lines or an access log. Text may be gzipped."),
    )
    kind = forms.ChoiceField(
        label=_("Kind"),
        choices=[("", "---------"), *((kind, KIND_NAMES[kind]) for kind in reversed(KINDS))],
    )
    field_order = ["file", "kind"]

    def sections(self) -> list[dict[str, Any]]:
        first, rest = list(self)[:4], list(self)[4:]
        return [{"fields": first}, _folded(_("More options"), rest)]

    def clean_file(self) -> Any:
        file = self.cleaned_data["file"]
        if file.size > MAX_UPLOAD_BYTES:
            raise forms.ValidationError(_("The file is over 200 MB. Gzip it, or split it."))
        return file


class ReadingForm(OptionsForm):
    """How to read an uploaded file: its open questions, its columns, and the other options."""

    def __init__(
        self, kind: str, options: dict[str, Any], survey: dict[str, Any], data: Any
    ) -> None:
        super().__init__(initial=dict(options))
        foreign = OF_SALES | OF_TABLES if kind == "access-log" else OF_LOGS
        for name in foreign | (set() if kind == "sales" else OF_SALES):
            del self.fields[name]
        self._guess, self._columns = dict(survey.get("guess", [])), survey.get("columns", [])
        self._add_columns(options, survey.get("headers", []))
        self._questions: dict[str, str] = {}  # each field's option
        #: What stopped the last check, by field.
        self.problems: dict[str, list[str]] = {}
        for problem in survey.get("problems", []):
            self._add_problem(problem)
        self._add_answers(options)
        if data is not None:  # a field that the request leaves out stays as it is
            self.is_bound, self.data = True, {**self.initial, **data.dict()}

    def _add_columns(self, options: dict[str, Any], headers: list[Any]) -> None:
        choices = [("", _("Not in the file"))] + [
            (
                header,
                Truncator(f"{header}: {', '.join(samples)}".strip(": ")).chars(SAMPLE_CHARACTERS),
            )
            for header, samples in headers
        ]
        spelled = {header_key(header): header for header, _samples in headers}
        mapped = {c: spelled.get(header_key(h), "") for c, h in Options(**options).pairs("map")}
        unguessed = {*options.get("ignore", []), *mapped.values()}
        for column in self._columns:
            guess = self._guess.get(column, "")
            self.initial[f"column_{column}"] = mapped.get(
                column, "" if guess in unguessed else guess
            )
            self.fields[f"column_{column}"] = forms.ChoiceField(
                label=COLUMNS.get(column, column), choices=choices, required=False
            )

    def _add_problem(self, problem: dict[str, Any]) -> None:
        option, cause, answers = problem["option"], problem["cause"], problem["answers"]
        if option in LISTS and answers:
            self._add_question(option, cause, answers)
        elif problem["columns"]:
            name = f"column_{problem['columns'][0]}"
            self.problems.setdefault(name, []).append(str(_("Choose the column that holds this.")))
        elif option in self.fields:
            self.problems.setdefault(option, []).append(cause)
            if option == "sheet":
                choices = [(name, name) for name in answers]
                self.fields[option] = forms.ChoiceField(
                    label=_("Sheet"), choices=choices, required=False
                )

    def _add_answers(self, options: dict[str, Any]) -> None:
        """Earlier answers stay, until they are withdrawn."""
        for option in sorted(LISTS - {"map"}):
            for answer in options.get(option, []):
                is_ignored = option == "ignore"
                subject, word = (answer, _("left out")) if is_ignored else answer.rsplit("=", 1)
                if not (is_ignored and answer in self._guess.values()):  # its menu shows that
                    self.initial[self._add_question(option, subject, {answer: word})] = answer

    def _add_question(self, option: str, label: str, answers: dict[str, Any]) -> str:
        name = f"answer_{len(self._questions)}"
        self._questions[name] = option
        choices = [("", "---------"), *answers.items()]
        self.fields[name] = forms.ChoiceField(label=label, choices=choices, required=False)
        return name

    def given(self) -> dict[str, Any]:
        chosen = {column: self.cleaned_data.get(f"column_{column}") for column in self._columns}
        lists: dict[str, list[str]] = {option: [] for option in LISTS}
        for name, option in self._questions.items():
            lists[option] += filter(None, [self.cleaned_data.get(name)])
        lists["map"] = [f"{c}={h}" for c, h in chosen.items() if h and h != self._guess.get(c)]
        lists["ignore"] += (self._guess[c] for c, h in chosen.items() if not h and c in self._guess)
        lists["ignore"] = [header for header in lists["ignore"] if header not in chosen.values()]
        return super().given() | lists

    def clean(self) -> None:
        headers: set[str] = set()
        for name in (f"column_{column}" for column in self._columns):
            if (header := self.cleaned_data.get(name)) and header in headers:
                self.add_error(name, _("This header is chosen for another column too."))
            headers.add(header or "")
        super().clean()

    def sections(self) -> list[dict[str, Any]]:
        for field in self:
            field.problems = self.problems.get(field.name, [])  # type: ignore[attr-defined]
        questions = [self[name] for name in self._questions]
        options = [self[f.name] for f in fields(Options) if f.name in self.fields]
        asked = [field for field in options if field.name in self.problems]
        columns = [self[f"column_{column}"] for column in self._columns]
        usual = [
            field
            for at, field in enumerate(columns)
            if at < USUAL_COLUMNS or field.value() or field.name in self.problems
        ]
        return [
            {"title": _("Questions"), "fields": asked + questions, "is_wide": True},
            {"title": _("Columns"), "fields": usual},
            _folded(_("More columns"), [field for field in columns if field not in usual]),
            _folded(_("More options"), [field for field in options if field not in asked]),
        ]


def _folded(title: Any, bound: list[forms.BoundField]) -> dict[str, Any]:
    is_open = any(field.errors or field.value() for field in bound)
    return {"title": title, "fields": bound, "is_folded": True, "is_open": is_open}
