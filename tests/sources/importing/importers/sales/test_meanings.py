"""What a column means is decided once, from the whole file."""

import pytest

from tests.sources.importing.importers.sales.conftest import assert_counted

PRICED = "Order,Date,SKU,Qty,Price"
UNPRICED = "Order,Date,SKU,Qty"
DAY = "2025-10-01"
MUG, CAP = f"1,{DAY},MUG,1,50", f"1,{DAY},CAP,1,30"


def rows(header, *lines):
    return [header, *lines]


READABLE = {
    "a discount that differs between lines is each line's": (
        rows(f"{PRICED},Discount", f"{MUG},5", f"{CAP},5", f"2,{DAY},A,1,9,1", f"2,{DAY},B,1,9,2"),
        (2, 85),
    ),
    "a discount that one order does not repeat is not the order's": (
        rows(f"{PRICED},Discount", f"{MUG},5", f"{CAP},5", f"2,{DAY},A,1,9,1", f"2,{DAY},B,1,9,"),
        (2, 87),
    ),
    "a discount on the first line alone": (
        rows(f"{PRICED},Discount", f"{MUG},5", f"{CAP},"),
        (1, 75),
    ),
    "the header says whose it is": (
        rows(f"{PRICED},Order Discount", f"{MUG},5", f"{CAP},5"),
        (1, 75),
    ),
    "many orders repeat their own discounts": (
        rows(f"{PRICED},Discount", *(f"{n},{DAY},{c},1,50,{n}" for n in range(1, 6) for c in "AB")),
        (5, 485),
    ),
    "the total shows that shipping is the order's": (
        rows(f"{PRICED},Shipping,Total", f"{MUG},4,84", f"{CAP},4,84"),
        (1, 80),
    ),
    "the total shows that shipping is by line": (
        rows(f"{PRICED},Shipping,Total", f"{MUG},4,88", f"{CAP},4,88"),
        (1, 80),
    ),
    "shipping that changes nothing needs no answer": (
        rows(f"{PRICED},Shipping", f"{MUG},4", f"{CAP},4"),
        (1, 80),
    ),
    "equal line totals are told by their prices": (
        rows(f"{PRICED},Total", f"{MUG},50", f"{MUG},50"),
        (1, 100),
    ),
    "an amount that equals the prices is before the discount": (
        rows(f"{PRICED},Discount,Amount", f"{MUG},5,50"),
        (1, 45),
    ),
    "a line total that has the discount off already": (
        rows(f"{PRICED},Discount,Line Total", f"{MUG},5,45"),
        (1, 45),
    ),
    "an amount with its tax on top": (rows(f"{PRICED},Tax,Amount", f"{MUG},10,60"), (1, 50)),
    "a total without the shipping": (rows(f"{PRICED},Shipping,Total", f"{MUG},4,50"), (1, 50)),
    "a percentage in the header": (
        rows(f"{PRICED},Discount (%)", f"{MUG},10", f"{CAP},50"),
        (1, 60),
    ),
    "a percentage as a share": (
        rows(f"{PRICED},Discount Rate", f"{MUG},0.1", f"{CAP},0.5"),
        (1, 60),
    ),
    "a percentage of a subtotal": (
        rows(f"{UNPRICED},Order Subtotal,Discount", f"1,{DAY},A,1,80,10%", f"1,{DAY},B,1,80,10%"),
        (1, 72),
    ),
    "small discounts that the total bears out": (
        rows(f"{PRICED},Discount,Line Total", f"{MUG},0.5,49.5"),
        (1, "49.5"),
    ),
    "a carrier under Shipping": (rows(f"{PRICED},Shipping", f"{MUG},Express"), (1, 50)),
    "a refund on the day of an order whose total is repeated": (
        rows(
            f"{PRICED},Total",
            *(f"{MUG},80", f"{CAP},80", f"1,{DAY},CAP,-1,30,-30"),
            *(f"2,{DAY},A,1,5,12", f"2,{DAY},B,1,7,12"),
        ),
        (2, 62, 3),
    ),
    "a flag for a cancelling": (
        rows(f"{PRICED},Cancelled at", f"{MUG},no", f"2,{DAY},A,1,5,yes"),
        (1, 50),
    ),
    "products under a plural header": (rows("Order,Date,Products,Qty,Price", MUG), (1, 50, 1)),
    "a coupon line": (rows(PRICED, MUG, f"1,{DAY},COUPON,1,-5"), (1, 45)),
    "a tip line": (rows("Order,Date,Product,Qty,Price", MUG, f"1,{DAY},Tip,1,5"), (1, 50, 1)),
    "a tip line in a total": (
        rows("Order,Date,Product,Qty,Price,Order Total", f"{MUG},55", f"1,{DAY},Tip,1,5,55"),
        (1, 50, 1),
    ),
    "a product that is called Tip": (
        rows("Order,Date,SKU,Product,Qty,Price", f"1,{DAY},CUE-9,Tip,2,5"),
        (1, 10, 2),
    ),
    "a cancelled line of a paid order": (
        rows(f"{PRICED},Status", f"{MUG},cancelled", f"{CAP},paid"),
        (1, 30, 1),
    ),
    "a refunded line of a paid order": (
        rows(f"{PRICED},Status", f"{MUG},refunded", f"{CAP},paid"),
        (1, 30, 1),
    ),
    "returned units take their value and their share of the discount": (
        rows(f"{PRICED},Order Discount,Returned Qty", f"1,{DAY},A,4,10,5,1", f"1,{DAY},B,1,10,5,0"),
        (1, 36, 4),
    ),
    "a list of orders with no products": (
        rows("Order,Date,Total,Tax", f"1,{DAY},12,2", f"2,{DAY},6,1"),
        (2, 15, 0),
    ),
    "columns that are no money": (
        rows(f"{PRICED},Weight,Shipping Zip,Discount Code,Fee,Rating", f"{MUG},0.25,10115,TEN,0,4"),
        (1, 50),
    ),
}


@pytest.mark.parametrize("case", READABLE)
def test_a_file_that_shows_its_meaning_goes_in(sales, case):
    lines, figures = READABLE[case]
    assert_counted(*figures, printed=sales(*lines))


AMBIGUOUS = {
    "equal amounts": (
        rows(f"{UNPRICED},Amount", f"1,{DAY},A,1,40", f"1,{DAY},B,1,40"),
        {"Amount=by-line": 80, "Amount=by-order": 40},
    ),
    "equal discounts": (
        rows(f"{PRICED},Discount", f"{MUG},5", f"{CAP},5"),
        {"Discount=by-line": 70, "Discount=by-order": 75},
    ),
    "equal refunds": (
        rows(f"{PRICED},Refund", f"{MUG},5", f"{CAP},5"),
        {"Refund=by-line": 70, "Refund=by-order": 75},
    ),
    "a percentage on the first line": (
        rows(f"{PRICED},Discount", f"{MUG},10%", f"{CAP},"),
        {"Discount=by-line": 75, "Discount=by-order": 72},
    ),
    "discounts below 1": (
        rows(f"{PRICED},Discount", f"{MUG},0.2"),
        {"Discount=money": "49.8", "Discount=fraction": 40},
    ),
    "an amount beside a discount": (
        rows(f"{UNPRICED},Amount,Discount", f"1,{DAY},A,1,40,5"),
        {"Amount=before-discount": 35, "Amount=after-discount": 40},
    ),
    "a total that equals the prices, beside tax": (
        rows(f"{PRICED},VAT,Total", f"{MUG},8,50"),
        {"Total=with-tax": 42, "Total=without-tax": 50},
    ),
}


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize("case", AMBIGUOUS)
def test_a_file_that_cannot_show_it_asks_and_takes_either_answer(sales, refused, case, which):
    lines, answers = AMBIGUOUS[case]
    message = refused(*lines)
    assert all(f"--meaning {answer}" in message for answer in answers)
    answer, revenue = list(answers.items())[which]
    assert_counted(1, revenue, printed=sales(*lines, options=f"--meaning {answer}"))


def test_the_last_partition_can_settle_what_a_column_means(sales, monkeypatch):
    monkeypatch.setattr("sources.importing.importers.sales.importer.LINES_PER_PARTITION", 2)
    equal = [f"{order},{DAY},{code},1,40" for order in range(1, 8) for code in "AB"]
    sales(f"{UNPRICED},Amount", *equal, f"9,{DAY},A,1,1", f"9,{DAY},B,1,2")
    assert_counted(8, 563)


def test_it_prints_which_header_fed_which_column_and_how(sales):
    printed = sales(f"{PRICED},Order Shipping,Total,Colour", f"{MUG},4,84,red", f"{CAP},4,84,red")
    assert "item_code <- SKU\n" in printed
    assert "shipping <- Order Shipping (once for the order)" in printed
    assert "total <- Total (once for the order; gives the order's amount, less shipping" in printed
    assert "Columns left out: Colour." in printed


@pytest.mark.parametrize(
    ("header", "value", "likeness"),
    [
        ("Rabatt", "5", "money"),
        ("Kortingen totaal", "5", "money"),
        ("Xyz", "5.25", "money"),
        ("Xyz", "$5", "money"),
        ("Tax %", "19", "money"),
        ("Price", "7", "money"),
        ("Zahlstatus", "offen", "a status"),
        ("Type", "Refund", "a status"),
        ("Cancelled", "yes", "a status"),
        ("Währung", "EUR", "a currency"),
    ],
)
def test_a_left_out_column_that_could_change_the_figures_stops_it(
    sales, refused, header, value, likeness
):
    lines = [f"{PRICED},{header}", *[f"{n},{DAY},A,1,1," for n in range(2, 99)], f"{MUG},{value}"]
    name = "Price (2)" if header == "Price" else header
    assert f"{name!r} is left out, but looks like {likeness}" in refused(*lines)
    assert_counted(98, 147, printed=sales(*lines, options=["--ignore", name]))


def test_a_second_status_can_cancel_a_paid_order(sales, refused):
    lines = [f"{PRICED},Payment Status,Order Status", f"{MUG},paid,Storno", f"2,{DAY},A,1,9,paid,"]
    assert "'Order Status' is left out" in refused(*lines)
    mapped = ["--map", "line_status=Order Status"]
    assert "'Storno' is not known" in refused(*lines, options=mapped)
    assert_counted(1, 9, 1, sales(*lines, options=[*mapped, "--status", "Storno=CANCELLED"]))


def test_a_percentage_is_no_amount(sales, refused):
    assert "'Tax' holds percentages" in refused(f"{PRICED},Tax,Total", f"{MUG},20%,60")
    lines = [f"{n},{DAY},A,1,{price}" for n, price in enumerate([1, 2, "3%"])]
    assert "Price '3%' is a percentage" in sales(PRICED, *lines)


@pytest.mark.parametrize("prices", [["€5", "€6"], ["$5", "£6"]])
def test_amounts_in_another_currency_are_not_relabelled(refused, prices):
    lines = [f"{n},{DAY},A,1,{price}" for n, price in enumerate(prices)]
    assert "all would count as USD" in refused(PRICED, *lines)


def test_all_that_is_open_is_named_at_once(refused):
    missing = refused("Beleg;Datum;Artikel", "1;x;y")
    assert all(f"--map {column}=" in missing for column in ("order_id", "issue_date", "quantity"))
    open_ = refused(f"{PRICED},Status,Rabatt", "1,01/02/2025,A,1,1.234,weg,5")
    assert all(option in open_ for option in ("--date-order", "--decimal", "--status", "--ignore"))


def test_a_fraction_keeps_its_money_and_its_units_are_rounded(sales):
    printed = sales(PRICED, f"1,{DAY},CLOTH,1.5,10", f"2,{DAY},TEA,0.25,8")
    assert "Lines with a fractional quantity: 2." in printed
    assert_counted(2, 17, 2, printed)
