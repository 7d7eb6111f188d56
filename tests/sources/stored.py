"""Reading or taking back what a test stored, and the lines that tests store."""

from datetime import UTC, datetime

from sources.models import Import
from tests.counting import command

BROWSER = (
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.0.0 Safari/537.36"
)


def undo(nth):
    return command("import_history", "undo", Import.objects.order_by("pk")[nth].pk)


def stored(model, *columns):
    return list(model.objects.order_by("id").values_list(*columns, flat=len(columns) == 1))


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def log_line(target="/", day=4, status=200, method="GET", head="203.0.113.9 - -", tail=None):
    tail = f' "-" "{BROWSER}"' if tail is None else tail
    request = f'"{method} {target} HTTP/1.1" {status} 512'
    return f"{head} [{day:02}/Oct/2025:10:00:00 +0000] {request}{tail}\n"
