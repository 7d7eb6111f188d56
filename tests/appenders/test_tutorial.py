"""Follows docs/writing-an-appender.md from top to bottom."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_tutorial_works_as_written(tmp_path):
    (tmp_path / "accounts").mkdir()
    (tmp_path / "accounts" / "__init__.py").touch()
    (tmp_path / "manage.py").write_text((ROOT / "manage.py").read_text())
    page = (ROOT / "docs" / "writing-an-appender.md").read_text("utf-8")
    script = []
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            script.append(f"cat >> {code.split()[1]} <<'END'\n{code}END")
        else:
            script.append(code.replace("python ", f"'{sys.executable}' "))
    env = {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT), "DAYTALLY_DATA_DIR": str(tmp_path)}
    done = subprocess.run(
        ["sh", "-ec", "\n".join(script)], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert re.search(r"\bpro\W+1\b", done.stdout)
    assert re.search(r"\bPro\W+1\b", done.stdout)
    assert "Ran 1 test" in done.stderr
