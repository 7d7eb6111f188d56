"""Mails the admins about problems. The database remembers each mail, so none comes twice."""

import logging
import socket
import time
from datetime import timedelta

from django.conf import settings
from django.core.mail import mail_admins
from django.utils import timezone

from appenders.models import Alert
from appenders.monitoring.problems import CountingProblem, find_problems

CHECK_SECONDS = 10
#: The least time between two mails about a problem that comes and goes.
QUIET = timedelta(minutes=15)
REMINDER = timedelta(days=1)
logger = logging.getLogger(__name__)
_next_check = 0.0


def check_now_and_then() -> None:
    global _next_check
    if settings.ADMINS and time.monotonic() >= _next_check:
        _next_check = time.monotonic() + CHECK_SECONDS
        mail_new_problems()


def mail_new_problems() -> None:
    now = timezone.now()
    current = {f"{problem.appender} {problem.summary}": problem for problem in find_problems()}
    for alert in Alert.objects.all():
        if now - alert.sent_at >= (REMINDER if alert.key in current else QUIET):
            Alert.objects.filter(key=alert.key, sent_at=alert.sent_at).delete()
    new = [key for key in current if Alert.objects.get_or_create({"sent_at": now}, key=key)[1]]
    if not new:
        return
    subject = new[0] if len(new) == 1 else f"{new[0]}, and {len(new) - 1} more"
    try:
        mail_admins(subject, _body([current[key] for key in new]))
    except OSError as error:
        logger.error("Cannot mail the admins; check EMAIL_URL. %s", error)
        Alert.objects.filter(key__in=new).update(sent_at=now - REMINDER + QUIET)


def _body(found: list[CountingProblem]) -> str:
    paragraphs = [f"The appender {each.appender} {each.summary}. {each.detail}" for each in found]
    closing = (
        "No row is lost: rows wait in history. See the appender panel in the admin, "
        f"or run `appender status`. Sent by {socket.gethostname()}."
    )
    return "\n\n".join([*paragraphs, closing])
