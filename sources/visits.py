"""Vouches for the signed-in user on a tracked page."""

from django.core import signing

USER_TOKEN_SECONDS = 86_400


def _signer() -> signing.TimestampSigner:
    return signing.TimestampSigner(salt="daytally.user")


def sign_user(user_id: int) -> str:
    """What a page hands to the tracker, so that /collect believes the user's id for a day."""
    return _signer().sign(str(int(user_id)))


def signed_user(token: object) -> int | None:
    if not isinstance(token, str) or not token.isascii():
        return None
    try:
        return int(_signer().unsign(token, max_age=USER_TOKEN_SECONDS))
    except signing.BadSignature:
        return None
