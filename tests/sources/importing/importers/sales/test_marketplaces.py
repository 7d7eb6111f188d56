"""Exports that are known by their headers. The rows are made up, under the real headers."""

from decimal import Decimal

import pytest
from django.core.management import CommandError

from sources.models import Item
from tests.counting import assert_figures
from tests.sources.importing.importers.sales.conftest import assert_counted
from tests.sources.stored import stored


def table(header, *rows, separator=","):
    """Each row names only the cells that it fills."""
    headers = header.split("|")
    assert all(row.keys() <= set(headers) for row in rows)
    lines = [headers, *([str(row.get(name, "")) for name in headers] for row in rows)]
    return "".join(separator.join(line) + "\n" for line in lines)


def test_etsys_two_lists_make_one_order_with_its_products_and_its_refund(load):
    order = {"Sale Date": "03/04/25", "Order ID": 9001, "Currency": "USD", "Discount Amount": 5}
    items = table(
        "Sale Date|Item Name|Buyer|Quantity|Price|Coupon Code|Coupon Details|Discount Amount|"
        "Shipping Discount|Order Shipping|Order Sales Tax|Item Total|Currency|Transaction ID|"
        "Listing ID|Date Paid|Ship Zipcode|Order ID|Order Type|InPerson Discount|"
        "VAT Paid by Buyer|SKU",
        order | {"Item Name": "Mug", "Quantity": 2, "Price": 20, "Item Total": 40},
        order
        | {
            "Item Name": "Cap",
            "Quantity": 1,
            "Price": 15,
            "Item Total": 15,
            "Order Shipping": "4.50",
        },
    )
    money = {"Order Value": 55, "Shipping": "4.50", "Sales Tax": 5, "Order Total": "59.50"}
    orders = table(
        "Sale Date|Order ID|Full Name|Number of Items|Currency|Order Value|Discount Amount|"
        "Shipping Discount|Shipping|Sales Tax|Order Total|Status|Card Processing Fees|Order Net|"
        "Adjusted Order Total|Adjusted Card Processing Fees|Adjusted Net Order Amount|SKU",
        order | money | {"Order Net": "52.10", "Adjusted Order Total": "48.50", "SKU": "M"},
    )
    assert_counted(1, 50, 3, load("sales", items))
    assert_counted(1, 40, 3, load("sales", orders))
    assert_figures("2025-03-04 / order_revenue / USD = 1, 40")


def amazon(currency):
    def line(order, sku, quantity, price, **more):
        cells = {"purchase-date": "2025-03-14T09:30:00+00:00", "order-status": "Shipped"}
        cells |= {"amazon-order-id": order, "sku": sku, "quantity": quantity, "item-price": price}
        cells |= {"currency": currency * bool(price), "product-name": '"Best" mug, 12"'}
        return cells | {name.replace("_", "-"): value for name, value in more.items()}

    return table(
        "amazon-order-id|merchant-order-id|purchase-date|last-updated-date|order-status|"
        "fulfillment-channel|product-name|sku|asin|item-status|quantity|currency|item-price|"
        "item-tax|shipping-price|shipping-tax|gift-wrap-price|item-promotion-discount|"
        "ship-promotion-discount|ship-postal-code|promotion-ids|is-business-order",
        line(
            "111-1", "A", 2, "24.00", item_tax=4, item_promotion_discount=2, shipping_price="3.99"
        ),
        line("111-1", "B", 2, "24.00", item_tax=4, item_promotion_discount=2),
        line("111-1", "C", 1, "9.00", item_status="Cancelled"),
        line("111-2", "A", 0, "", order_status="Cancelled"),
        line("111-3", "A", 1, "", order_status="Pending"),
        separator="\t",
    )


def test_an_amazon_report_is_added_up_by_line(load):
    printed = load("sales", amazon("USD"))
    assert "Rejected" not in printed
    assert_counted(1, 44, 4, printed)
    assert_figures("* / order_placed / ALL = 3")


def test_amazons_prices_may_include_tax_outside_north_america(load):
    with pytest.raises(CommandError, match="--meaning item-price=with-tax"):
        load("sales", amazon("EUR"))
    printed = load("sales", amazon("EUR"), "--meaning", "item-price=with-tax")
    assert_counted(1, 36, 4, printed, "EUR")


def test_an_amazon_sale_report_counts_equal_lines_twice(load):
    line = {"Date": "04-05-25", "Category": "Shirt", "Qty": 1, "currency": "INR", "Amount": 399}
    content = table(
        "index|Order ID|Date|Status|Category|Size|Courier Status|Qty|currency|Amount|B2B",
        line | {"Order ID": "1", "Status": "Shipped", "Size": "M", "Courier Status": "Shipped"},
        line | {"Order ID": "1", "Status": "Shipped", "Size": "L"},
        line | {"Order ID": "2", "Status": "Shipped - Returned to Seller"},
        line | {"Order ID": "3", "Status": "Cancelled", "Qty": 0, "currency": "", "Amount": ""},
    )
    assert_counted(1, 798, 2, load("sales", content), "INR")


def test_a_shopee_order_is_worth_its_deal_prices_less_the_shops_voucher(load):
    def line(order, status, name, quantity, price, **more):
        cells = {"Mã đơn hàng": order, "Ngày đặt hàng": "2025-03-14 09:30", "Tên sản phẩm": name}
        cells |= {"Trạng Thái Đơn Hàng": status, "Số lượng": quantity, "Giá ưu đãi": f"{price}.00"}
        return cells | {"Giá gốc": "150000.00", "Phí cố định": "4000.00"} | more

    done = "Người mua xác nhận đã nhận được hàng. Có thể trả hàng tới ngày 2025-03-30"
    voucher = {"Mã giảm giá của Shop": "30000.00", "Mã giảm giá của Shopee": "15000.00"}
    back = {"Số lượng sản phẩm được hoàn trả": 1, "Trạng thái Trả hàng/Hoàn tiền": "Đã Chấp Thuận"}
    rows = [
        line("A", done, "Trà", 2, 100000, **voucher, **{"Tên phân loại hàng": "250 g"}),
        line("A", done, "Ấm", 1, 100000, **voucher, **back),
        line("B", "Đang giao", "Ấm", 1, 50000, **{"Phương thức thanh toán": "Trả khi nhận hàng"}),
        line("C", "Đã hủy", "Ấm", 1, 50000),
    ]
    header = (
        "Mã đơn hàng|Ngày đặt hàng|Trạng Thái Đơn Hàng|Trạng thái Trả hàng/Hoàn tiền|SKU sản phẩm|"
        "Tên sản phẩm|SKU phân loại hàng|Tên phân loại hàng|Giá gốc|Giá ưu đãi|Số lượng|"
        "Số lượng sản phẩm được hoàn trả|Mã giảm giá của Shop|Mã giảm giá của Shopee|"
        "Giảm giá từ Combo của Shop|Phương thức thanh toán|Phí cố định"
    )
    assert_counted(1, 180000, 2, load("sales", table(header, *rows)), "VND")
    assert sorted(stored(Item, "name")) == ["Trà - 250 g", "Ấm"]
    with pytest.raises(CommandError, match="'Giảm giá từ Combo của Shop' is left out"):
        load("sales", table(header, rows[3] | {"Giảm giá từ Combo của Shop": "5000.00"}))


def test_shopees_english_export_needs_its_currency(load):
    line = {"Order Creation Date": "2025-03-14 09:30", "Product Name": "Mug", "Quantity": 2}
    line |= {"Deal Price": "10.50", "Seller Voucher": "1.00", "Commission Fee": "0.45"}
    content = table(
        "Order ID|Order Status|Return / Refund Status|Order Creation Date|Product Name|"
        "SKU Reference No.|Deal Price|Quantity|Seller Voucher|Commission Fee",
        line | {"Order ID": "A", "Order Status": "Completed"},
        line
        | {
            "Order ID": "B",
            "Order Status": "Completed",
            "Return / Refund Status": "Request Approved",
        },
        line | {"Order ID": "C", "Order Status": "Unpaid"},
    )
    assert_counted(1, 20, 2, load("sales", content, "--currency", "SGD"), "SGD")


def test_a_haravan_order_is_worth_its_total_without_shipping(load):
    order = {"Ngày đặt hàng": "2025-03-14T09:30:00+07:00", "Tiền tệ": "VND", "Tổng tiền": 200000}
    order |= {"Phí vận chuyển": 30000, "Số tiền giảm": 20000, "Tổng cộng": 210000}
    order |= {"Số lượng sản phẩm": 1, "Giá sản phẩm": 100000, "Trạng thái hủy": "No"}
    paid = order | {"Mã đơn hàng": "#1", "Tình trạng thanh toán": "Đã thanh toán"}
    content = table(
        "Mã đơn hàng|Tình trạng thanh toán|Tình trạng giao hàng|Tiền tệ|Tổng tiền|Phí vận chuyển|"
        "Taxes|Tổng cộng|Số tiền giảm|Ngày đặt hàng|Số lượng sản phẩm|Tên sản phẩm|Giá sản phẩm|"
        "Mã sản phẩm|Số tiền hoàn trả|Thời gian hủy|Trạng thái hủy",
        paid | {"Tên sản phẩm": "Trà", "Tình trạng giao hàng": "Đã giao"},
        paid | {"Tên sản phẩm": "Ấm"},
        paid | {"Mã đơn hàng": "#2", "Tên sản phẩm": "Ấm", "Thời gian hủy": "2025-03-15"},
    )
    assert_counted(1, Decimal(180000), 2, load("sales", content), "VND")


def test_a_refund_column_that_is_the_only_one_is_not_passed_over(refused):
    header = "Order Number,Order Status,Order Date,Item Name,Quantity,Item Cost"
    line = "1,Completed,2025-03-14,Mug,1,5,2"
    assert "is left out" in refused(f"{header},Order Line Total Refunded", line)


def test_woocommerce_users_are_told_what_to_export(sales):
    header = "Order Number,Order Status,Order Date,Item Name,Quantity,Item Cost"
    assert "refunded and cancelled orders" in sales(header, "1,Completed,2025-03-14,Mug,1,5")
