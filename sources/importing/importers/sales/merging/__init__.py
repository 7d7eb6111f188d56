"""From all the statements about an order to the rows that history needs."""
