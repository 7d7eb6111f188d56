import io
import zipfile
from datetime import datetime
from decimal import Decimal

import pytest
import xlsxwriter
from django.core.management import CommandError

from sources.models import Item, Order
from tests.sources.stored import stored, utc

HEADER = ["Order", "Date", "SKU", "Qty", "Price", "Discount"]
WHEN = datetime.fromisoformat("2025-02-01 09:30")


def workbook(**sheets):
    """A cell is a value, or a value with its number format."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows):
                for column, cell in enumerate(cells):
                    value, *style = cell if isinstance(cell, tuple) else [cell]
                    sheet.write(
                        row, column, value, *(book.add_format({"num_format": s}) for s in style)
                    )
    return content.getvalue()


def test_cells_keep_their_types_and_the_rows_are_those_of_the_csv_file(load):
    rows = [
        ["Sales", WHEN],
        [],
        HEADER,
        [1234567890123, WHEN, (42, "00000"), 2, 1.125, (0.1, "0%")],
        [],
        ["B", WHEN, 1.5, 1, 19.99 * 3, 5],
        ["Total", None, None, 3, 62.22],
    ]
    printed = load("sales", workbook(Sales=rows, Notes=[["Ask Ann"]]), "--currency", "USD")
    assert "The sheet 'Sales' is read" in printed
    assert "line 7: it is a row of totals" in printed
    assert stored(Order, "order_id", "issue_date", "amount") == [
        ("1234567890123", utc("2025-02-01 09:30"), Decimal("2.025")),
        ("B", utc("2025-02-01 09:30"), Decimal("54.97")),
    ]
    assert sorted(stored(Item, "code")) == ["00042", "1.5"]
    saved = "1234567890123,2025-02-01 09:30,00042,2,1.125,10%\nB,2025-02-01 09:30,1.5,1,59.97,5\n"
    assert "Added: 0 orders" in load("sales", ",".join(HEADER) + "\n" + saved, "--currency", "USD")


def test_numbers_that_are_text_follow_their_own_decimal_mark(load):
    rows = [HEADER, ["A", WHEN, "X", 1, 2.5], ["B", WHEN, "X", 1, "100.000"]]
    with pytest.raises(CommandError, match="--decimal comma"):
        load("sales", workbook(Sales=rows), "--currency", "VND")
    load("sales", workbook(Sales=rows), "--currency", "VND", "--decimal", "comma")
    assert stored(Order, "amount") == [Decimal("2.5"), 100_000]


def test_one_of_several_sheets_must_be_named(load):
    content = workbook(March=[HEADER, [1, WHEN, "X", 1, 5]], April=[HEADER, [2, WHEN, "X", 1, 7]])
    for options in ([], ["--sheet", "May"]):
        with pytest.raises(CommandError, match="--sheet: 'March', 'April'"):
            load("sales", content, "--currency", "USD", *options)
    load("sales", content, "--currency", "USD", "--sheet", "april")
    load("sales", content, "--currency", "EUR", "--sheet", "March")
    assert stored(Order, "currency", "amount") == [("USD", 7), ("EUR", 5)]


def test_a_number_whose_digits_a_spreadsheet_lost_is_rejected(load):
    rows = [["order_id", "payment_status"], [12345678901234567890, "PAID"]]
    assert "has cut its digits" in load("orders", workbook(Orders=rows))


def test_a_sheet_that_states_a_wrong_size_is_read_whole(load):
    rows = [["order_id", "payment_status"], ["A", "PAID"], ["B", "PAID"]]
    content = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook(S=rows))) as old, zipfile.ZipFile(content, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'ref="A1:B3"', b'ref="A1"'))
    load("orders", content.getvalue())
    assert stored(Order, "order_id") == ["A", "B"]


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("orders", workbook(Empty=[]), "empty"),
        ("orders", workbook(S=[HEADER])[:900], "no .xlsx workbook"),
        ("orders", b"\xd0\xcf\x11\xe0....", "CSV or .xlsx"),
        ("access-log", workbook(S=[HEADER]), "not text"),
    ],
    ids=["empty", "cut off", "xls", "no log"],
)
def test_a_workbook_that_cannot_be_read_says_why(load, kind, content, message):
    with pytest.raises(CommandError, match=message):
        load(kind, content)
