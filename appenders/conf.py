"""The appenders' settings, with their defaults."""

from django.conf import settings

DEFAULT_BATCH_SIZE = 50_000


def batch_size() -> int:
    return getattr(settings, "DAYTALLY_BATCH_SIZE", None) or DEFAULT_BATCH_SIZE


def is_primary() -> bool:
    return bool(getattr(settings, "DAYTALLY_PRIMARY", True))


def domains() -> tuple[str, ...]:
    return tuple(getattr(settings, "DAYTALLY_DOMAINS", None) or ())


def sources_file() -> str | None:
    return getattr(settings, "DAYTALLY_SOURCES_FILE", None) or None


def retention_days() -> int | None:
    return getattr(settings, "DAYTALLY_RETENTION_DAYS", None) or None
