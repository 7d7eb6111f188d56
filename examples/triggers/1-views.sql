-- The shop's orders and lines in Daytally's words. This is the file to adapt.
CREATE VIEW daytally_orders AS
SELECT
    id AS order_id,
    CASE status
        WHEN 'paid' THEN 'PAID'
        WHEN 'shipped' THEN 'PAID'
        WHEN 'refunded' THEN 'REFUNDED'
        WHEN 'cancelled' THEN 'CANCELLED'
        ELSE 'UNPAID'
    END AS payment_status,
    currency,
    total AS amount,
    refunded AS refunded_amount,
    placed_at -- must be in UTC: convert it here if the shop stores local time
FROM orders;

CREATE VIEW daytally_order_items AS
SELECT line.id AS order_item_id, line.order_id, line.product_id, line.quantity,
    daytally_orders.payment_status, daytally_orders.placed_at
FROM order_lines AS line
JOIN daytally_orders ON daytally_orders.order_id = line.order_id;
