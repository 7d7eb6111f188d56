-- The orders from before the triggers, in their present state, on the day they were placed.
INSERT INTO order_history (issue_date, order_id, payment_status, currency, amount, refunded_amount)
SELECT placed_at, order_id, payment_status, currency, amount, refunded_amount
FROM daytally_orders;

INSERT INTO order_item_history
    (issue_date, order_item_id, order_id, product_id, quantity, payment_status)
SELECT placed_at, order_item_id, order_id, product_id, quantity, payment_status
FROM daytally_order_items;
