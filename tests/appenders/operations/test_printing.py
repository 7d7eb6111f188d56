"""A visitor's control characters never reach a terminal."""

import io
import json
import logging
import unicodedata

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from appenders import Reject
from appenders.models import Checkpoint, DeadLetter
from appenders.scheduling.scheduler import tick
from sources.terminal.printing import printable
from stats.models import DailyStatistic
from tests.appenders.histories import view
from tests.appenders.own_appenders import Signups, sign_up
from tests.counting import command, count_all

HOSTILE = "\x1b]0;x\x07\x9b2J\r\u202e"
SPELLED = r"\x1b]0;x\x07\x9b2J\r\u202e"


def controls_in(text):
    return {each for each in text if unicodedata.category(each) == "Cc"} - {"\n"}


@pytest.mark.any_database
@given(st.text())
def test_any_text_becomes_one_line_without_controls_and_plain_text_stays(text):
    assert controls_in(printable(text)) == set()
    assert len(printable(text).splitlines()) <= 1
    plain = "".join(filter(str.isprintable, text))
    assert printable(plain) == plain


def test_verify_prints_each_difference_as_one_harmless_line(use):
    use(Signups)
    sign_up(f"a{HOSTILE}\nb")
    count_all()
    DailyStatistic.objects.update(record_value=9)
    printed = io.StringIO()
    with pytest.raises(CommandError):
        call_command("appender", "verify", "signup", stdout=printed)
    assert rf"a{SPELLED}\nb: stored 9" in printed.getvalue()
    assert controls_in(printed.getvalue()) == set()


def test_stored_reasons_and_errors_are_spelled_out_and_json_keeps_them(use):
    use(Signups)
    Checkpoint.objects.create(name="signup", state="error", last_error=HOSTILE)
    DeadLetter.objects.create(appender="signup", row_key="1", reason=HOSTILE)
    assert SPELLED in command("appender", "status")
    assert SPELLED in command("appender", "letters")
    with pytest.raises(CommandError) as refused:
        command("appender", "run")
    assert SPELLED in str(refused.value)
    assert json.loads(command("appender", "status", "--json"))[0]["last_error"] == HOSTILE


@pytest.mark.parametrize("error", [Reject, ValueError])
def test_the_log_of_a_dead_letter_or_an_error_is_harmless(use, caplog, error):
    class Quoting(Signups):
        def add_data_records(self, records, increments):
            raise error(records[0].plan)

    use(Quoting)
    sign_up(*[HOSTILE] * 3)
    command("appender", "start", "signup")
    tick()
    logged = "\n".join(f"{each.getMessage()} {each.exc_text}" for each in caplog.records)
    assert r"\x1b]0;x\x07" in logged
    assert controls_in(logged) == set()


def test_a_traceback_of_an_appender_is_harmless_under_any_handler(use, caplog, monkeypatch):
    class Broken(Signups):
        def get_value_list(self, page_token):
            raise ValueError(HOSTILE)

    use(Broken)
    monkeypatch.setattr(logging.root, "handlers", [caplog.handler])
    command("appender", "start", "signup")
    tick()
    assert f"ValueError: {SPELLED}" in caplog.records[-1].exc_text


def test_csv_is_spelled_out_on_a_terminal_and_keeps_its_data_in_a_pipe(db):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    view(url="/a\x1b[2Jb")
    count_all()
    asked, terminal = ["report", "page_path", "--by=type"], Terminal()
    call_command(*asked, "--format=csv", stdout=terminal)
    assert r"/a\x1b[2Jb" in terminal.getvalue()
    assert r"/a\x1b[2Jb" in command(*asked)
    assert "/a\x1b[2Jb" in command(*asked, "--format=csv")


def test_an_import_spells_out_the_name_and_the_text_of_its_file(db, tmp_path):
    path = tmp_path / "a\x1b[2J.csv"
    path.write_text("action_type,user_id,issue_date\nA,1,2026-01-01\nA,\x1b[2J,2026-01-01\n")
    printed = command("import_history", "actions", path, "--dry-run")
    assert r"a\x1b[2J.csv" in printed
    assert controls_in(printed) == set()


@pytest.mark.any_database
def test_the_sites_own_log_and_a_crash_are_harmless(new_node):
    code = f"import logging; logging.error({HOSTILE!a}); raise ValueError({HOSTILE!a})"
    crashed = new_node.attempt([*new_node.manage, "shell", "-v0", "-c", code])
    assert crashed.stderr.count(SPELLED) == 2
    assert controls_in(crashed.stderr) == set()
