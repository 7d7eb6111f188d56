"""The JSON API: it reads statistics here, and writes history through `sources.http.api`."""

import datetime
from decimal import Decimal
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Field, NinjaAPI, Query, Router, Schema
from ninja.errors import HttpError
from ninja.security import HttpBearer

from appenders.clock import today
from appenders.engine.older_rules import OlderDays
from appenders.monitoring import status
from dashboard import metrics
from dashboard.active_now import active_now
from dashboard.inventory import BadQuestion, Inventory, UnknownStatistic
from dashboard.item_names import named
from dashboard.pages.sales import currencies_in
from dashboard.readings import measure
from dashboard.reports import By, report
from dashboard.selection import Selection, checked_period
from sources.http import tokens
from sources.http.api import router as write_router
from sources.models import Token
from stats.declarations import Scope
from stats.queries.periods import Period
from stats.queries.reading import ItemKey

MOST_ROWS = 10_000


class ReadToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        found = tokens.authenticate(token, Token.Scope.READ)
        if not found and tokens.authenticate(token, Token.Scope.WRITE):
            raise HttpError(403, "This token may only write. Make one with the read scope.")
        return found


class Days(Schema):
    first: datetime.date | None = Field(None, alias="from", description="Included.")
    last: datetime.date | None = Field(None, alias="to", description="Included.")


class ReportQuery(Days):
    by: By = "day"
    item_type: str | None = Field(None, pattern=r"^[^\x00]+$", description="With item_id.")
    item_id: int | None = Field(None, ge=1, lt=2**63, description="With item_type.")
    limit: int = Field(MOST_ROWS, ge=1, le=MOST_ROWS)
    offset: int = Field(0, ge=0, lt=2**31)


class StatisticOut(Schema):
    name: str
    label: str
    unit: str
    scopes: list[Scope]


class ReportRow(Schema):
    date: datetime.date | None = None
    item_type: str | None = None
    item_id: int | None = None
    name: str | None = None
    record_type: str | None = None
    value: int
    decimal_value: Decimal | None = None


class Report(Schema):
    count: int = Field(description="The number of rows before limit and offset.")
    rows: list[ReportRow]
    older_rules_days: list[datetime.date] = Field(
        [], description="The days that were counted under older rules. Left out if there is none."
    )


router = Router(auth=ReadToken(), tags=["statistics"])


@router.get("/statistics", response=list[StatisticOut], summary="List the statistics")
def list_statistics(request: HttpRequest) -> list[StatisticOut]:
    _refuse_unknown(request)
    inventory = Inventory()
    return [
        StatisticOut(
            name=name,
            label=str(statistic.label),
            unit=statistic.unit,
            scopes=[scope for scope in Scope if (scope, name) in inventory.owners],
        )
        for name, statistic in sorted(inventory.statistics.items())
    ]


@router.get("/statistics/{name}", response=Report, exclude_unset=True, summary="Read a statistic")
def read_statistic(request: HttpRequest, name: str, query: Query[ReportQuery]) -> dict[str, Any]:
    _refuse_unknown(request, ReportQuery)
    if (query.item_type is None) != (query.item_id is None):
        raise BadQuestion("Give item_type and item_id together.")
    item = (
        ItemKey(query.item_type.lower(), query.item_id)
        if query.item_type and query.item_id
        else None
    )
    rows, older = report(name, query.by, query.first, query.last, item)
    page = rows.slice(query.offset, query.limit)
    page = named(page).drop("code") if query.by == "item" else page
    return {"count": rows.height, "rows": page.to_dicts(), **_label(older)}


@router.get("/summary", summary="Read the figures of the overview's cards")
def read_summary(request: HttpRequest, days: Query[Days]) -> dict[str, Any]:
    _refuse_unknown(request, Days)
    inventory = Inventory()
    period = checked_period(days.first, days.last, inventory.span or Period(today(), today()))
    cards = [
        *metrics.HEADLINE,
        metrics.USERS,
        *metrics.money_metrics(currencies_in(Selection(period, "", "month", "previous"))),
    ]
    summary: dict[str, Any] = {"from": period.first, "to": period.last}
    for reading in measure(Scope.SITE, cards, period, inventory):
        card, total = reading.metric, reading.over(period)
        if total is None or (isinstance(total, int) and card.unit != "money"):
            summary[card.key] = total
        else:
            summary[card.key] = f"{total:.4f}" if card.unit == "money" else round(float(total), 4)
    feeding = inventory.feeding(key for card in cards for key in card.sources(Scope.SITE))
    return summary | _label(status.older_days(feeding, period.__contains__))


@router.get("/active-now", summary="Count the people active in the last 5 minutes")
def read_active_now(request: HttpRequest) -> dict[str, int]:
    _refuse_unknown(request)
    return {"active_now": active_now()}


def _refuse_unknown(request: HttpRequest, schema: type[Schema] = Schema) -> None:
    """Ninja drops them before the schema sees them, so a filter would seem to work."""
    known = [field.alias or name for name, field in schema.model_fields.items()]
    if unknown := [name for name in request.GET if name not in known]:
        offered = f"There are: {', '.join(known)}." if known else "This request takes none."
        raise BadQuestion(f"Unknown parameters: {', '.join(unknown)}. {offered}")


def _label(older: list[OlderDays]) -> dict[str, Any]:
    days = {day for each in older for day in each.days}
    return {"older_rules_days": sorted(days)} if days else {}


# No docs page: it would load its scripts from another host.
api = NinjaAPI(title="Daytally", version="1", urls_namespace="daytally_api", docs_url=None)
api.add_router("", router)
api.add_router("", write_router)


@api.exception_handler(BadQuestion)
def _refuse(request: HttpRequest, fault: BadQuestion) -> HttpResponse:
    code = 404 if isinstance(fault, UnknownStatistic) else 422
    return api.create_response(request, {"detail": str(fault)}, status=code)
