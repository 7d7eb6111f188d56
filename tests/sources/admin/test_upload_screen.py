"""Mapping and importing a file in the admin, by the form alone."""

import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from sources.models import Import, Order, UploadPart
from tests.counting import command
from tests.sources.stored import stored

TILL = """Kasse 1
Beleg;Datum;Artikel;Qty;Preis;Stand;Rabatt
1;14.03.2025;Becher;2;4,50;bezahlt;1,00
2;15.03.2025;Teller;1;7,00;weg;
"""
MAPPED = {
    "column_order_id": "Beleg",
    "column_issue_date": "Datum",
    "column_name": "Artikel",
    "column_unit_price": "Preis",
    "currency": "eur",
}
PLAIN = "Order,Date,SKU,Qty,Price\n1,2025-03-14,A,1,5\n2,2025-03-15,A,1,7\n"


class Screen:
    def __init__(self, client, content, **options):
        form = {"file": SimpleUploadedFile("a.csv", content.encode()), "kind": "sales", **options}
        self._client = client
        self.response = client.post("/admin/daytally_sources/import/add/", form, follow=True)

    def press(self, button, **changes):
        """Sends the form as a browser does, with all that it shows."""
        shown = {field.name: field.value() or "" for field in self.response.context["form"]}
        address = self.response.request["PATH_INFO"]
        self.response = self._client.post(address, shown | changes | {button: "1"}, follow=True)

    def answer(self, question, value):
        form = self.response.context["form"]
        (field,) = (field for field in form if question in str(field.label))
        assert value in dict(field.field.choices)
        return {field.name: value}

    @property
    def text(self):
        page = html.unescape(re.sub("<[^>]+>", " ", self.response.text.partition("<main")[2]))
        assert not re.search(r"--[a-z]", page)
        return " ".join(page.split())


def test_an_unknown_file_is_mapped_with_menus_and_answers(admin_client):
    screen = Screen(admin_client, TILL)
    assert screen.text.count("Choose the column that holds this.") == 4
    assert "Choose a column for: Order number, Date, Name, Unit price." in screen.text
    assert "The file names no currency." in screen.text
    assert "Preis: 4,50, 7,00" in screen.text
    assert screen.response.context["form"]["column_quantity"].value() == "Qty"

    screen.press("check", **MAPPED)
    assert "'Stand' is left out, but looks like a status" in screen.text
    screen.press("check", column_payment_status="Stand", **screen.answer("'Rabatt'", "Rabatt"))
    screen.press(
        "check",
        **screen.answer("'bezahlt'", "bezahlt=PAID"),
        **screen.answer("'weg'", "weg=UNPAID"),
    )
    assert "Revenue in EUR 9.00" in screen.text

    screen.press("import", column_discount="Rabatt")
    assert stored(Order, "payment_status", "amount") == [("PAID", 8), ("UNPAID", 7)]
    assert "Revenue in EUR 8.00" in screen.text


def test_a_guessed_column_can_be_left_out(admin_client):
    screen = Screen(
        admin_client, "Order,Date,SKU,Qty,Price,Discount\n1,2025-03-14,A,1,5,2\n", currency="USD"
    )
    screen.press("check", column_discount="")
    screen.press("import")
    assert stored(Order, "amount") == [5]


def test_one_header_cannot_feed_two_columns(admin_client):
    screen = Screen(admin_client, PLAIN, currency="USD")
    screen.press("import", column_total="Price")
    assert "chosen for another column too" in screen.text
    assert not Order.objects.exists()


@pytest.mark.parametrize("currency", ["dollars", "$", "USB"])
def test_the_currency_is_checked(admin_client, currency):
    assert "is no currency code" in Screen(admin_client, PLAIN, currency=currency).text
    assert not Import.objects.exists()


def test_import_takes_the_edits_on_the_preview(admin_client):
    screen = Screen(admin_client, PLAIN, currency="USD")
    screen.press("import", currency="EUR", until="2025-03-14")
    assert stored(Order, "order_id", "currency") == [("1", "EUR")]


def test_the_preview_says_how_many_orders_will_change(admin_client, load):
    load("sales", PLAIN, "--currency", "USD")
    screen = Screen(
        admin_client, PLAIN.replace(",7", ",8") + "3,2025-03-16,A,1,1\n", currency="USD"
    )
    assert "Existing orders that will change 1 " in screen.text


def test_a_finished_import_links_to_its_days_and_names_stopped_appenders(admin_client):
    command("appender", "start", "order")
    screen = Screen(admin_client, PLAIN, currency="USD")
    assert "See these days" not in screen.text
    screen.press("import")
    assert "until their appenders are started: order_item." in screen.text
    link = html.unescape(re.search(r'href="([^"]+)">See these days', screen.response.text)[1])
    assert link.endswith("?from=2025-03-14&to=2025-03-15")
    assert admin_client.get(link).status_code == 200


def test_a_failed_second_check_leaves_no_totals_and_no_way_to_import(admin_client):
    screen = Screen(admin_client, PLAIN, currency="USD")
    assert "Revenue in USD" in screen.text
    screen.press("check", currency="")
    assert "Revenue" not in screen.text
    screen.press("import")
    assert not Order.objects.exists()


def test_discard_leaves_nothing_of_the_file(admin_client):
    screen = Screen(admin_client, PLAIN, currency="USD")
    screen.press("discard", currency="not checked")
    assert "State Discarded" in screen.text
    assert "Revenue" not in screen.text
    assert (UploadPart.objects.count(), Import.objects.get().summary) == (0, {})


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("access-log", "no log\n", "no access log"),
        ("sales", PLAIN + "1,2026-03-14,A,1,5\n", "lines on different days"),
        ("orders", "order_id,payment_status,amount\nA,PAID,1.234\n", "decimals or thousands"),
    ],
)
def test_a_refusal_names_no_command_flag(admin_client, kind, content, cause):
    assert cause in Screen(admin_client, content, kind=kind, currency="USD").text
