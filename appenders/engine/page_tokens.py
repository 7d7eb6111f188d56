"""A page token of any type, as JSON."""

from typing import Any

from appenders.base import BaseAppender
from appenders.models import Checkpoint


def saved_token(appender: BaseAppender, checkpoint: Checkpoint) -> Any:
    if checkpoint.page_token is None:
        return appender.default_page_token()
    if appender.page_token_type() is int:
        return checkpoint.page_token
    return _adapter(appender).validate_python(checkpoint.page_token)


def token_as_json(appender: BaseAppender, token: Any) -> Any:
    if token is None or type(token) is int:
        return token
    return _adapter(appender).dump_python(token, mode="json")


def _adapter(appender: BaseAppender) -> Any:
    from pydantic import TypeAdapter  # slow to import, and integer tokens never need it

    return TypeAdapter(appender.page_token_type())
