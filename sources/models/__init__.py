from sources.models.catalog import Item
from sources.models.history import (
    HISTORY_KINDS,
    Cart,
    History,
    Order,
    OrderItem,
    PostView,
    Rating,
    UserAction,
)

__all__ = [
    "HISTORY_KINDS",
    "Cart",
    "History",
    "Item",
    "Order",
    "OrderItem",
    "PostView",
    "Rating",
    "UserAction",
]
