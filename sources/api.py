"""The write API: a batch of rows of any kind, stored whole or not at all."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import IntegrityError
from django.http import HttpRequest
from django.utils import timezone
from ninja import Body, Header, Router, Schema
from ninja.errors import HttpError
from ninja.security import HttpBearer
from pydantic import Field

from sources import tokens
from sources.database import atomic
from sources.models import HISTORY_KINDS, Receipt, Token
from sources.rows import store, store_items
from sources.schemas import CatalogRow, Row, row_schema

MAX_ROWS = 5000
MAX_BODY_BYTES = 2_500_000
KEYS_KEPT_FOR = timedelta(days=30)


class WriteToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        found = tokens.authenticate(token, Token.Scope.WRITE)
        if not found and tokens.authenticate(token, Token.Scope.READ):
            raise HttpError(403, "This token may only read. Make one with the write scope.")
        if found and int(request.META.get("CONTENT_LENGTH") or 0) > MAX_BODY_BYTES:
            raise HttpError(413, f"The body is over {MAX_BODY_BYTES:,} bytes. Send fewer rows.")
        return found


class Written(Schema):
    added: int
    repeated: bool = Field(description="The idempotency key was known, so nothing was added.")


router = Router(auth=WriteToken(), tags=["history"])


def _is_repeat(request: HttpRequest, kind: str, key: str) -> bool:
    """Claims the key. Of two requests at once, the second waits here for the first to commit."""
    key_digest = tokens.digest(f"{kind} {key}")
    body_digest = tokens.digest(request.body.decode("latin-1"))
    try:
        with atomic():
            Receipt.objects.create(key_digest=key_digest, body_digest=body_digest)
    except IntegrityError:
        if Receipt.objects.get(pk=key_digest).body_digest != body_digest:
            raise HttpError(409, "This Idempotency-Key was used with other rows.") from None
        return True
    return False


def _add_endpoint(kind: str, schema: type[Row], save: Callable[..., list[Any]]) -> None:
    @router.post(
        f"/history/{kind}",
        response=Written,
        operation_id=f"write_{kind.replace('-', '_')}",
        url_name=f"daytally_write_{kind}",
        summary=f"Add {kind}",
    )
    def write(
        request: HttpRequest,
        rows: list[schema] = Body(..., max_length=MAX_ROWS),  # type: ignore[valid-type]  # noqa: B008
        key: str = Header("", alias="Idempotency-Key", max_length=255),
    ) -> Written:
        if key:
            Receipt.objects.filter(created_at__lt=timezone.now() - KEYS_KEPT_FOR).delete()
        with atomic():
            if key and _is_repeat(request, kind, key):
                return Written(added=0, repeated=True)
            return Written(added=len(save([dict(row) for row in rows])), repeated=False)


for _kind, _model in HISTORY_KINDS.items():
    _add_endpoint(_kind, row_schema(_model), partial(store, _model))
_add_endpoint("items", CatalogRow, store_items)
