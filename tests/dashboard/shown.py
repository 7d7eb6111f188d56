"""What a response shows."""

import csv
import io

from django.utils.html import strip_tags


def cards(response):
    return {card.metric.key: card.value for card in response.context["trend"].cards}


def chart(response, line="now"):
    return [point["text"] for point in response.context["chart"][line]]


def rows(response, key=None):
    shown_tables = response.context["shown_tables"] if key else [response.context["shown"]]
    (shown,) = (shown for shown in shown_tables if key in (None, shown.table.key))
    return [(row.label, *(text for _, text in row.cells)) for row in shown.rows]


def cells(response):
    return list(csv.reader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))


def changes(response):
    found = response.context["trend"].cards
    return {card.metric.key: card.change and card.change.text for card in found}


def text(response):
    return " ".join(strip_tags(response.text).split())
