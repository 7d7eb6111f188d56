"""The eight appenders. Importing them registers them, in the order of the panel."""

# isort: off
from appenders.builtin import (
    user_action,
    visit,
    item_action,
    order,
    order_item,
    cart,
    rating,
    term_view,
)

__all__ = [
    "cart",
    "item_action",
    "order",
    "order_item",
    "rating",
    "term_view",
    "user_action",
    "visit",
]
