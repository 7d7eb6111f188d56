"""Sales files that overlap, come again, or are undone."""

from collections import Counter
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sources.models import Import, Item, Order, OrderItem
from sources.recorders import record_order
from tests.counting import assert_figures, command, count_all, figures
from tests.sources.importing.importers.sales.conftest import assert_counted
from tests.sources.stored import stored, undo

TILL = "Order,Date,Product,Qty,Price"
SOFA, LAMP, RUG = "1,2025-03-14,Sofa,1,900", "1,2025-03-14,Lamp,1,40", "1,2025-03-14,Rug,1,60"
LATER = "2,2025-03-20,Cap,1,9"


@pytest.mark.parametrize(
    ("other", "cause", "prefix"),
    [
        ("1,2026-03-14,Sofa,1,900", "another date", "{year}-"),
        ("1,2025-03-15,Sofa,1,900", "another date", "{year}{month}{day}-"),
        ("1,2025-03-14,Table,1,800", "lacks lines", "north-"),
    ],
)
def test_another_order_of_the_same_number_needs_a_prefix(sales, refused, other, cause, prefix):
    sales(TILL, SOFA)
    assert cause in refused(TILL, other)
    sales(TILL, other, options=f"--order-prefix {prefix}")
    assert_counted(2, 900 + int(other[-3:]), 2)


def test_another_currency_is_another_shop(sales, refused):
    sales(f"{TILL},Currency", f"{SOFA},EUR")
    assert "another currency" in refused(f"{TILL},Currency", f"{SOFA},GBP")


def test_numbers_that_start_again_within_one_file_are_noticed(sales, refused):
    lines = [TILL, SOFA, "1,2026-03-14,Rug,1,60"]
    assert "lines on different days" in refused(*lines)
    assert_counted(2, 960, 2, sales(*lines, options="--order-prefix {year}-"))
    assert sorted(stored(Order, "order_id")) == ["2025-1", "2026-1"]


def test_a_prefix_does_not_bring_the_same_orders_twice(sales, refused):
    sales(TILL, SOFA)
    assert "without the prefix" in refused(TILL, LATER, SOFA, options="--order-prefix {year}-")


def test_an_order_whose_date_was_corrected_moves(sales):
    sales(TILL, SOFA)
    sales(TILL, SOFA.replace("14", "16"), options="--same-number replace")
    assert_counted(1, 900, 1)
    assert_figures("2025-03-16 / order_revenue / USD = 1, 900")


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
@pytest.mark.parametrize("part", [[SOFA], [RUG]], ids=["some of its lines", "its other lines"])
def test_a_part_of_an_order_never_replaces_it(sales, refused, part, order):
    first, second = ([[SOFA, LAMP], [*part, LATER]][at] for at in order)
    sales(TILL, *first)
    assert "--same-number add" in refused(TILL, *second)
    sales(TILL, *second, options="--same-number add")
    assert_counted(2, 949 + 60 * (part == [RUG]), 3 + (part == [RUG]))
    for lines in (first, second):
        assert "Added: 0 orders, 0 order-items" in sales(TILL, *lines)


def test_a_line_that_was_taken_off_goes_when_the_user_says_so(sales):
    sales(TILL, SOFA, LAMP)
    assert_counted(2, 909, 2, sales(TILL, SOFA, LATER, options="--same-number replace"))


def test_an_order_that_grew_is_taken_as_it_is(sales):
    sales(TILL, SOFA)
    printed = sales(TILL, SOFA, LAMP, LATER)
    assert "Existing orders changed: 1" in printed
    assert_counted(2, 949, 3, printed)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_rejected_lines_neither_shrink_an_order_nor_count_twice(sales, order):
    files = [[SOFA, LAMP.replace(",1,", ",one,"), RUG], [LAMP], [SOFA, LAMP, RUG]]
    for done, at in enumerate(order):
        # The lamp alone, beside the whole order, could be an order that shrank.
        is_doubtful = at == 1 and 2 in order[:done]
        sales(TILL, *files[at], options="--same-number add" * is_doubtful)
        if done:
            assert_counted(1, 1000, 3)


def test_an_export_cut_between_two_lines_of_an_order_is_joined(sales):
    header = "Order Number,Order Status,Order Date,Order Total Amount,Item Name,Quantity,Item Cost"
    for line in ("Sofa,1,900", "Lamp,2,50"):
        sales(header, f"1,Completed,2025-03-14 09:30,1000,{line}")
    assert_counted(1, 1000, 3)


def test_the_same_lines_with_one_more_column_are_the_same_orders(sales):
    sales(TILL, SOFA, LAMP)
    assert "Added: 0 orders, 0 order-items" in sales(f"{TILL},Note", f"{SOFA},a", f"{LAMP},b")
    assert_counted(1, 940, 2, sales(f"{TILL},SKU", f"{SOFA},S", f"{LAMP},L"))


def test_the_same_file_with_other_statuses_says_what_the_statistics_then_say(sales):
    lines = [f"{TILL},Status", "1,2025-03-14,A,1,200,paid", "2,2025-03-14,A,1,100,sent"]
    for meaning, figures_then in [("PAID", (2, 300)), ("UNPAID", (1, 200)), ("PAID", (2, 300))]:
        assert_counted(*figures_then, printed=sales(*lines, options=f"--status sent={meaning}"))


def test_an_older_export_says_what_the_statistics_say_and_why(sales):
    sales(f"{TILL},Status", f"{SOFA},cancelled", f"{LATER},paid")
    printed = sales(f"{TILL},Status", f"{SOFA},paid")
    assert "Paid in the file" not in printed
    assert "stay as a later export or the shop gave them: 1" in printed


def test_a_mistyped_year_does_not_make_an_export_the_latest_for_good(sales):
    sales(f"{TILL},Status", f"{SOFA},paid", "9,2925-03-14,A,1,0,cancelled")
    sales(f"{TILL},Status", f"{SOFA},refunded", f"{LATER},paid")
    assert_counted(1, 9)


@pytest.mark.parametrize(("refunded_on", "figures_then"), [("03-18", (2, 909)), ("04-02", (1, 9))])
def test_the_shops_own_state_holds_against_an_export_that_reaches_less_far(
    sales, refunded_on, figures_then
):
    record_order("1", "PAID", amount=900, currency="USD", issue_date="2025-03-14T09:30Z")
    record_order("1", "REFUNDED", issue_date=f"2025-{refunded_on}T09:30Z")
    assert_counted(*figures_then, printed=sales(f"{TILL},Status", f"{SOFA},paid", f"{LATER},paid"))


def test_undo_keeps_the_orders_that_a_later_file_holds(transactional_db, sales):
    sales(TILL, SOFA, "3,2025-03-15,Hat,1,5")
    sales(TILL, SOFA, LATER)
    count_all()
    assert "2 rows stay" in undo(0)
    assert_figures("* / order_revenue / USD = 2, 909")
    assert sorted(stored(Item, "name")) == ["Cap", "Sofa"]
    undo(1)
    assert (figures(), Item.objects.count(), OrderItem.objects.count()) == ({}, 0, 0)


def test_undo_of_an_order_leaves_its_refund_as_a_credit_note(transactional_db, sales):
    sales(TILL, "1,2025-03-14,Mug,3,20")
    sales(TILL, "1,2025-04-02,Mug,-1,20")
    count_all()
    undo(0)
    assert_counted(0, -20, -1)
    assert_figures("* / order_placed / ALL = 0")


# A shop has three orders of 100. An event on day 10 + n pays, refunds 10 of, or cancels one.
EVENTS = st.lists(
    st.tuples(st.integers(1, 3), st.sampled_from(["pay", "refund", "cancel"])), max_size=5
)


def export(events, day, orders):
    """The orders as they stood on the day, with a marker that dates the file."""
    lines = [f"0{day},2025-03-{10 + day},Marker,1,0,cancelled"]
    for order in orders:
        mine = [(n, what) for n, (whose, what) in enumerate(events[:day], 1) if whose == order]
        changes = [what for _, what in mine if what != "refund"]
        status = {"pay": "paid", "cancel": "cancelled"}[changes[-1]] if changes else "pending"
        lines.append(f"{order},2025-03-0{order},Mug,10,10,{status}")
        lines += [f"{order},2025-03-{10 + n},Mug,-1,10,refund" for n, w in mine if w == "refund"]
    return lines


def worth(events, exports):
    """Each order is as the latest export that has it says."""
    totals = Counter()
    for order in (1, 2, 3):
        day = max((day for day, orders in exports if order in orders), default=0)
        mine = [what for whose, what in events[:day] if whose == order]
        if [what for what in mine if what != "refund"][-1:] == ["pay"]:
            totals.update(orders=1, units=10 - mine.count("refund"))
    return totals["orders"], 10 * totals["units"], totals["units"]


@pytest.mark.slow
@settings(max_examples=20)
@given(
    EVENTS,
    st.lists(st.tuples(st.integers(0, 5), st.sets(st.integers(1, 3))), min_size=2, max_size=4),
    st.integers(0, 1),
)
def test_any_exports_in_any_order_and_an_undo_give_the_latest_states(
    transactional_db, sales, events, exports, undone
):
    for record in Import.objects.filter(state="done"):
        command("import_history", "undo", record.pk)
    Import.objects.all().delete()
    assert figures() == {}
    for day, orders in exports:
        sales(f"{TILL},Status", *export(events, day, sorted(orders)))
    assert_counted(*worth(events, exports))
    undo(undone)
    assert_counted(*worth(events, exports[:undone] + exports[undone + 1 :]))
