-- Each change is copied whole. Its time is the default of created_at, which is now in UTC.
CREATE TRIGGER daytally_order_placed AFTER INSERT ON orders BEGIN
    INSERT INTO order_history (order_id, payment_status, currency, amount, refunded_amount)
    SELECT order_id, payment_status, currency, amount, refunded_amount
    FROM daytally_orders WHERE order_id = NEW.id;
END;

CREATE TRIGGER daytally_order_changed AFTER UPDATE ON orders BEGIN
    INSERT INTO order_history (order_id, payment_status, currency, amount, refunded_amount)
    SELECT order_id, payment_status, currency, amount, refunded_amount
    FROM daytally_orders WHERE order_id = NEW.id;
    INSERT INTO order_item_history (order_item_id, order_id, product_id, quantity, payment_status)
    SELECT order_item_id, order_id, product_id, quantity, payment_status
    FROM daytally_order_items WHERE order_id = NEW.id;
END;

CREATE TRIGGER daytally_line_added AFTER INSERT ON order_lines BEGIN
    INSERT INTO order_item_history (order_item_id, order_id, product_id, quantity, payment_status)
    SELECT order_item_id, order_id, product_id, quantity, payment_status
    FROM daytally_order_items WHERE order_item_id = NEW.id;
END;

CREATE TRIGGER daytally_line_changed AFTER UPDATE ON order_lines BEGIN
    INSERT INTO order_item_history (order_item_id, order_id, product_id, quantity, payment_status)
    SELECT order_item_id, order_id, product_id, quantity, payment_status
    FROM daytally_order_items WHERE order_item_id = NEW.id;
END;

CREATE TRIGGER daytally_line_removed AFTER DELETE ON order_lines BEGIN
    INSERT INTO order_item_history (order_item_id, payment_status) VALUES (OLD.id, 'CANCELLED');
END;
