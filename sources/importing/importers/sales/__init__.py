"""Sales files: one line per product of an order, as shops and tills export them."""
