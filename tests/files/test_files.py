"""Small files as users bring them, with the right figures, which are model-labelled.

In `cases.toml`, `imports` are arguments of `import_history`, run in order on an empty database.
With `refused_for`, the last stops before it writes, says so, and goes in once it is `settled_by`.
`expect` lists daily rows as `key = value[, amount]`, where a star sums over that part of the key.
`not_stored` is text that must be nowhere in history.
"""

import shlex
import tomllib
from pathlib import Path

import pytest
from django.core.management import CommandError

from sources.models import HISTORY_KINDS
from tests.counting import assert_figures, command, count_all

FOLDER = Path(__file__).parent
CASES = tomllib.loads((FOLDER / "cases.toml").read_text("utf-8"))["case"]


def history():
    return [list(model.objects.order_by("id").values()) for model in HISTORY_KINDS.values()]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_a_file_gives_its_figures_or_is_refused(db, settings, tmp_path, monkeypatch, case):
    settings.DAYTALLY_DATA_DIR, settings.TIME_ZONE, settings.DAYTALLY_DOMAINS = tmp_path, "UTC", []
    monkeypatch.chdir(FOLDER)
    *earlier, last = (["import_history", *shlex.split(line)] for line in case["imports"])
    for words in earlier:
        command(*words)
    before = history()
    if option := case.get("refused_for"):
        with pytest.raises(CommandError, match=option):
            command(*last)
        assert history() == before
        last += shlex.split(case["settled_by"])
    command(*last)
    count_all()
    assert_figures(case["expect"])
    assert not [text for text in case.get("not_stored", []) if text in str(history())]

    before = history()
    for words in (*earlier, last):
        command(*words)
    assert history() == before
