"""What a response shows."""

import csv
import io


def cards(response):
    return {card.metric.key: card.value for card in response.context["trend"].cards}


def chart(response, line="now"):
    return [point["text"] for point in response.context["chart"][line]]


def rows(response, key=None):
    sheets = response.context["sheets"] if key else [response.context["sheet"]]
    (sheet,) = (sheet for sheet in sheets if key in (None, sheet.table.key))
    return [(row.label, *(text for _, text in row.cells)) for row in sheet.rows]


def cells(response):
    return list(csv.reader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))
