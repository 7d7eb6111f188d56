"""A refund comes off its order on its own day, without its tax, in any file and order of files."""

from itertools import permutations

import pytest

from sources.models import Import
from sources.recorders import record_order, record_order_item
from tests.counting import assert_figures, command, count_all, figures
from tests.sources.importing.importers.sales.conftest import assert_counted

TIMES = "\u00d7"
ANALYTICS = "Date,Order #,Status,Product(s),Items sold,Net Sales"
SOLD = f'2025-03-14 09:30:00,501,completed,"3{TIMES} Mug, 1{TIMES} Cap",4,69'
EXPORT = (
    "Order Number,Order Status,Order Date,Order Subtotal Amount,Order Shipping Amount,"
    "Order Refund Amount,Order Total Amount,Order Total Tax Amount,Item Name,"
    "Quantity (- Refund),Item Cost"
)
TILL = "Order,Date,Product,Qty,Price"

# A header, the order's rows, the refund's rows, and what the refund takes: money and units.
FORMS = {
    "a row that repeats the order's products": (
        ANALYTICS,
        [SOLD],
        [f'2025-04-02 10:00:00,501,completed,"-1{TIMES} Mug, 3{TIMES} Mug, 1{TIMES} Cap",-1,-20'],
        (20, 1),
    ),
    "a sum alone, beside the order's products": (
        ANALYTICS,
        [SOLD],
        [f'2025-04-02 10:00:00,501,completed,"3{TIMES} Mug, 1{TIMES} Cap",0,-5'],
        (5, 0),
    ),
    "shipping alone": (
        ANALYTICS,
        [SOLD],
        [f'2025-04-02 10:00:00,501,completed,"3{TIMES} Mug, 1{TIMES} Cap",0,0'],
        (0, 0),
    ),
    "two equal refunds on a day without times": (
        ANALYTICS,
        [SOLD],
        [f"2025-04-02,501,completed,-1{TIMES} Mug,-1,-20"] * 2,
        (40, 2),
    ),
    "an export that also has the refund in the order's sums": (
        EXPORT,
        [
            "501,Completed,2025-03-14 09:30,69,5,24,87.8,13.8,Mug,2,20",
            "501,Completed,2025-03-14 09:30,69,5,24,87.8,13.8,Cap,1,9",
        ],
        ["501,Refunded,2025-04-02 10:00,-20,0,0,-24,-4,Mug,-1,20"],
        (20, 1),
    ),
    "an export's refund of a sum with tax in it": (
        EXPORT,
        [
            "501,Completed,2025-03-14 09:30,69,5,0,87.8,13.8,Mug,3,20",
            "501,Completed,2025-03-14 09:30,69,5,0,87.8,13.8,Cap,1,9",
        ],
        ["501,Refunded,2025-04-02 10:00,0,0,0,-12,0,,,"],
        (10, 0),
    ),
    "a till's negative quantity": (
        TILL,
        ["501,2025-03-14,Mug,3,20", "501,2025-03-14,Cap,1,9"],
        ["501,2025-04-02,Mug,-1,20"],
        (20, 1),
    ),
    "a till's negative quantity and price": (
        TILL,
        ["501,2025-03-14,Mug,3,20", "501,2025-03-14,Cap,1,9"],
        ["501,2025-04-02,Mug,-1,-20"],
        (20, 1),
    ),
    "a row that is marked as a refund": (
        f"{TILL},Status",
        ["501,2025-03-14,Mug,3,20,Sale", "501,2025-03-14,Cap,1,9,Sale"],
        ["501,2025-04-02,Mug,1,20,Refund"],
        (20, 1),
    ),
}


@pytest.mark.parametrize("way", ["one file", "order first", "refund first"])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.slow
def test_a_refund_row_is_a_dated_refund_of_its_order(sales, form, way):
    header, order, refund, (money, units) = FORMS[form]
    files = {"one file": [refund + order], "order first": [order, refund]}.get(way, [refund, order])
    for lines in files:
        printed = sales(header, *lines)
        count_all()
    assert_counted(1, 69 - money, 4 - units, printed)
    assert_figures(f"""
        2025-03-14 / order_revenue / USD = 1, 69
        2025-04-02 / order_revenue / USD = 0, {-money}
        * / order_placed / ALL = 1
        * / * / 2025-04-02 / sold_quantity / ALL = {-units}
    """)
    for lines in files:
        assert "Added: 0 orders, 0 order-items" in sales(header, *lines)


@pytest.mark.parametrize("status", ["completed", "refunded"])
def test_a_full_refund_leaves_the_sale_on_its_day(sales, status):
    refund = f"2025-04-02 10:00:00,501,{status},,0,-69"
    assert_counted(0, 0, 0, sales(ANALYTICS, refund, SOLD.replace("completed", status)))
    assert_figures("""
        2025-03-14 / order_revenue / USD = 1, 69
        2025-04-02 / order_revenue / USD = -1, -69
    """)


@pytest.mark.parametrize("times", [("", ""), (" 09:30", ""), (" 09:30", " 09:30")])
def test_a_refund_that_came_first_on_the_orders_own_day_makes_it_no_credit_note(sales, times):
    sales(TILL, f"1,2025-03-14{times[1]},Mug,-1,20")
    count_all()
    assert_counted(1, 40, 2, sales(TILL, f"1,2025-03-14{times[0]},Mug,3,20"))
    assert_figures("2025-03-14 / order_revenue / USD = 1, 40")


@pytest.mark.parametrize(
    ("more", "cells", "revenue"),
    [
        ("", "", 75),
        (",Order Total Tax Amount Refunded", ",3", 73),
        (",Order Shipping Amount Refunded", ",6", 80),
        (",Order Total Tax Amount Refunded,Order Shipping Amount Refunded", ",4,6", 80),
    ],
)
def test_a_refund_loses_the_tax_and_shipping_that_the_file_names(sales, more, cells, revenue):
    line = f"1,Completed,2025-03-14,100,6,30,126,20,Mug,3,25{cells}"
    assert_counted(1, revenue, 3, sales(EXPORT + more, line))


def test_units_that_are_gone_from_an_export_take_their_value(sales):
    header = "Order Number,Order Status,Order Date,Order Total Amount,Item Name"
    printed = sales(f"{header},Quantity (- Refund),Item Cost", "1,Completed,2025-03-14,60,Mug,2,20")
    assert_counted(1, 40, 2, printed)


@pytest.mark.parametrize("order", list(permutations(range(2))))
def test_a_later_report_takes_a_refund_row_back(sales, order):
    reports = [
        [SOLD, f"2025-04-02 10:00:00,501,completed,-1{TIMES} Mug,-1,-20"],
        [SOLD, f"2025-04-09 10:00:00,502,completed,1{TIMES} Cap,1,9"],
    ]
    for at in order:
        sales(ANALYTICS, *reports[at])
    assert_counted(2, 78, 5)
    assert_figures("2025-04-02 / order_revenue / USD = 0")


def test_a_refund_row_joins_an_order_that_the_shop_recorded(transactional_db, sales):
    at = {"issue_date": "2025-03-14T09:35Z"}
    record_order("501", "UNPAID", amount=69, currency="USD", issue_date="2025-03-14T09:30Z")
    record_order("501", "PAID", amount=69, currency="USD", **at)
    record_order_item(7, "PAID", order_id="501", item_code="Mug", quantity=3, **at)
    count_all()
    before = figures()
    assert_counted(1, 49, 2, sales(TILL, "501,2025-04-02,Mug,-1,20"))
    assert_figures("2025-04-02 / order_revenue / USD = 0, -20")
    command("import_history", "undo", Import.objects.get().pk)
    assert figures() == before


def test_a_refund_of_a_number_that_was_sold_later_is_another_orders(sales, refused):
    sales(TILL, "1,2024-05-01,Mug,-1,20")
    assert "--order-prefix" in refused(TILL, "1,2025-03-14,Cap,1,9")
