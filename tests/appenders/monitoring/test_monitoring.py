from datetime import timedelta

import pytest
import time_machine
from django.core.management import CommandError
from django.urls import reverse
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from appenders.monitoring import alerts
from appenders.operations import control, jobs
from appenders.registry import get_appender
from appenders.scheduling import scheduler
from sources.http import tokens
from sources.models import UserAction
from tests.appenders.histories import status_of
from tests.counting import command
from tests.processes import free_port

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _started(settings, monkeypatch):
    monkeypatch.setattr(alerts, "CHECK_SECONDS", 0)
    monkeypatch.setattr(alerts, "_next_check", 0)
    settings.ADMINS = [("", "operator@shop.example")]
    control.start(get_appender("user_action"))


def add_action(action_type="PAGE_VIEW", minutes_ago=0):
    stored_at = timezone.now() - timedelta(minutes=minutes_ago)
    UserAction.objects.create(action_type=action_type, created_at=stored_at)


def fall_into_error(settings):
    add_action()
    scheduler.tick()
    settings.TIME_ZONE = "Asia/Tokyo"
    scheduler.tick()


def later(**duration):
    return time_machine.travel(timezone.now() + timedelta(**duration))


def test_health_tells_a_silent_scheduler_from_a_working_one(client):
    assert client.get("/healthz").json()["scheduler"] == "silent"
    assert client.get("/healthz").status_code == 200
    scheduler.tick()
    assert client.get("/healthz?strict").json()["status"] == "ok"
    with later(minutes=1):
        assert client.get("/healthz?strict").status_code == 503


def test_health_shows_an_error_but_not_its_text(client, settings):
    fall_into_error(settings)
    response = client.get("/healthz?strict")
    assert (response.status_code, response.json()["appenders"]) == (503, "in trouble")
    assert "Tokyo" not in response.text


@pytest.mark.parametrize("action", ["start", "restart", "retry"])
def test_a_refused_action_leaves_the_error_and_the_alarm(client, admin_client, settings, action):
    fall_into_error(settings)
    before = status_of("user_action")
    with pytest.raises(CommandError, match="TIME_ZONE"):
        command("appender", action, "user_action")
    admin_client.post(reverse("admin:daytally_appender_action", args=["user_action", action]))
    jobs.run_waiting_jobs()
    assert status_of("user_action") == before
    assert before["state"] == "error"
    assert client.get("/healthz?strict").status_code == 503


def test_health_fails_when_an_appender_that_has_counted_is_stopped_and_old_rows_wait(client):
    def strict():
        scheduler.tick()
        return client.get("/healthz?strict").status_code

    add_action(minutes_ago=60)
    assert strict() == 200  # item_action, which was never started, has not counted this row
    command("appender", "stop", "user_action")
    command("appender", "reload", "user_action")
    assert strict() == 200
    add_action(minutes_ago=5)
    assert strict() == 200
    with later(minutes=6):
        assert strict() == 503
        assert client.get("/healthz").status_code == 200
        command("appender", "start", "user_action")
        assert strict() == 200


def test_metrics_need_a_read_token(client):
    for secret in ("", "guess", tokens.create("shop", "write")):
        response = client.get("/metrics", headers={"Authorization": f"Bearer {secret}"})
        assert response.status_code == 401


def test_metrics_show_what_was_counted_set_aside_and_is_pending(client):
    add_action(), add_action(), add_action("")
    scheduler.tick()
    add_action(minutes_ago=5)
    secret = tokens.create("Prometheus", "read")
    text = client.get("/metrics", headers={"Authorization": f"Bearer {secret}"}).text
    values = {
        (sample.name.removeprefix("daytally_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert values["appender_rows_counted", "user_action"] == 2
    assert values["appender_dead_letters", "user_action"] == 1
    assert values["appender_pending_rows", "user_action"] == 1
    assert 300 <= values["appender_lag_seconds", "user_action"] < 600
    assert values["appender_state", "user_action", "started"] == 1
    assert values["appender_state", "order", "started"] == 0
    assert values["last_tick_timestamp_seconds",] > timezone.now().timestamp() - 300


def test_an_error_is_mailed_once_with_its_cure_and_then_daily(settings, mailoutbox):
    fall_into_error(settings)
    for hours in (0, 1, 23):
        with later(hours=hours):
            scheduler.tick()
    (mail,) = mailoutbox
    assert mail.subject == "[Daytally] user_action has stopped with an error"
    assert "appender rebuild user_action" in mail.body
    with later(hours=25):
        scheduler.tick()
    assert len(mailoutbox) == 2


def test_a_long_lag_is_mailed_but_not_a_short_one_or_that_of_an_unused_appender(mailoutbox):
    add_action(minutes_ago=5)
    alerts.mail_new_problems()
    assert mailoutbox == []
    with later(minutes=10):
        alerts.mail_new_problems()
    assert [mail.subject for mail in mailoutbox] == ["[Daytally] user_action is behind"]


def test_a_problem_that_comes_and_goes_is_mailed_once_in_a_quarter_hour(mailoutbox):
    for minutes in range(0, 22, 2):
        with later(minutes=minutes):
            add_action(minutes_ago=60)
            alerts.mail_new_problems()
            scheduler.tick()
    assert len(mailoutbox) == 2


def test_a_mail_that_could_not_be_sent_is_sent_later(settings, mailoutbox, caplog):
    working = settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    fall_into_error(settings)
    assert "check EMAIL_URL" in caplog.text
    settings.EMAIL_BACKEND = working
    with later(minutes=16):
        scheduler.tick()
    assert len(mailoutbox) == 1
