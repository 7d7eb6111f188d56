-- Each change is copied whole. Its time is the default of created_at, which is now in UTC.
CREATE FUNCTION daytally_copy_order() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO order_history (order_id, payment_status, currency, amount, refunded_amount)
    SELECT order_id, payment_status, currency, amount, refunded_amount
    FROM daytally_orders WHERE order_id = NEW.id;
    INSERT INTO order_item_history (order_item_id, order_id, product_id, quantity, payment_status)
    SELECT order_item_id, order_id, product_id, quantity, payment_status
    FROM daytally_order_items WHERE order_id = NEW.id;
    RETURN NULL;
END $$;

CREATE FUNCTION daytally_copy_line() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO order_item_history (order_item_id, order_id, product_id, quantity, payment_status)
    SELECT order_item_id, order_id, product_id, quantity, payment_status
    FROM daytally_order_items WHERE order_item_id = NEW.id;
    RETURN NULL;
END $$;

CREATE FUNCTION daytally_cancel_line() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO order_item_history (order_item_id, payment_status) VALUES (OLD.id, 'CANCELLED');
    RETURN NULL;
END $$;

CREATE TRIGGER daytally_order_saved AFTER INSERT OR UPDATE ON orders
FOR EACH ROW EXECUTE FUNCTION daytally_copy_order();

CREATE TRIGGER daytally_line_saved AFTER INSERT OR UPDATE ON order_lines
FOR EACH ROW EXECUTE FUNCTION daytally_copy_line();

CREATE TRIGGER daytally_line_removed AFTER DELETE ON order_lines
FOR EACH ROW EXECUTE FUNCTION daytally_cancel_line();
