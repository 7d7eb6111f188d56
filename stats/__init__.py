"""The statistics. `query` asks them any question."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stats.queries.answering import Answer, query
    from stats.queries.questions import BadQuestion

__all__ = ["Answer", "BadQuestion", "query"]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports on first use: Django loads this package before any model may be imported."""
        if name not in __all__:
            raise AttributeError(f"module 'stats' has no attribute {name!r}")
        return getattr(import_module("stats.queries.answering"), name)
