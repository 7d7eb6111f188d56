"""Any statistic that an appender declares, with no code of its own here."""

from dataclasses import replace

from django.utils.translation import gettext as _

from dashboard import metrics
from dashboard.inventory import BadQuestion
from dashboard.labels import type_label
from dashboard.metrics import Metric
from dashboard.pages.item import describe
from dashboard.pages.layout import SHARE, Layout, columns_of, item_ranking, type_ranking
from dashboard.question import Question
from stats.declarations import UNIQUE_VISITOR, Scope, Statistic
from stats.queries.rankings import currencies
from stats.queries.reading import Subject
from stats.queries.series import Sum

_CURRENCY_CARDS = 12


def explorer(question: Question) -> Layout:
    inventory, record_type = question.inventory, question.asked["type"]
    statistic = inventory.statistic(question.asked["statistic"] or "page_view")
    name, scopes = statistic.name, inventory.scopes(statistic.name)
    if question.item and (Scope.ITEM, name) not in inventory.owners:
        raise BadQuestion(_("The statistic “%(name)s” is not kept per item.") % {"name": name})
    subject = question.item or scopes[0]
    columns = columns_of(statistic)
    adds_up = statistic.unit != "money" and name != UNIQUE_VISITOR
    types = type_ranking(
        name,
        _("By record type"),
        _("Record type"),
        [*columns, SHARE] if adds_up else columns,
        subject=subject,
        is_costly=True,
    )
    tables = [types]
    if Scope.ITEM in scopes and not question.item and not record_type:
        tables.append(item_ranking(name, _("By item"), _("Item"), columns))
    details = [describe(question.item, inventory)[0]] if question.item else []
    details += [type_label(name, record_type)] if record_type else []
    return Layout(
        _cards(statistic, subject, question),
        [replace(table, has_bars=statistic.unit != "money") for table in tables],
        subject,
        statistic.label,
        " · ".join(details),
    )


def _cards(statistic: Statistic, subject: Subject, question: Question) -> list[Metric]:
    name, record_type = statistic.name, question.asked["type"]
    if name == UNIQUE_VISITOR:
        return [metrics.USERS] if record_type == "USER" else [metrics.VISITORS, metrics.USERS]
    if statistic.unit == "money":
        found = currencies(subject, [name], question.selection.periods)
        if shown := [record_type] if record_type else found[:_CURRENCY_CARDS]:
            return [_amount(statistic, currency) for currency in shown]
    formula = _("The sum of %(name)s over the range.") % {"name": f"“{statistic.label}”"}
    label = type_label(name, record_type) if record_type else statistic.label
    unit: metrics.Unit = "ms" if statistic.unit == "ms" else "count"
    return [Metric("total", label, formula, Sum(name, record_type or None), unit=unit)]


def _amount(statistic: Statistic, currency: str) -> Metric:
    return Metric(
        f"amount:{currency}",
        type_label(statistic.name, currency),
        _("The sum of %(name)s over the range.") % {"name": f"“{statistic.label}”"},
        Sum(statistic.name, currency, of="amount"),
        unit="money",
        currency=currency,
    )
