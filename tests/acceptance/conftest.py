import shutil
import subprocess
import sys

import pytest

from tests.nodes import CHECKOUT, Node
from tests.programs import require


def uv(*arguments):
    result = subprocess.run(
        [sys.executable, "-m", "uv", *arguments], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The checkout as it is now, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    ignored = shutil.ignore_patterns(".*", "var", "dist", "__pycache__", "*.sqlite3*")
    shutil.copytree(CHECKOUT, folder, ignore=ignored, dirs_exist_ok=True)
    git = [require("git"), "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in ("init --quiet", "add .", "commit --quiet --no-gpg-sign --message=all"):
        subprocess.run([*git, *command.split()], check=True)
    return folder


def install(requirement, folder):
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder / "bin/python", requirement)
    return folder


@pytest.fixture(scope="session")
def from_wheel(repository, tmp_path_factory):
    """An environment that holds the wheel and what it requires, and nothing else."""
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--python", sys.executable, "--out-dir", folder, repository)
    (wheel,) = folder.glob("*.whl")
    return install(wheel, folder / "venv")


@pytest.fixture(scope="session")
def from_git(repository, tmp_path_factory):
    return install(f"git+file://{repository}", tmp_path_factory.mktemp("git") / "venv")


@pytest.fixture
def installed_node(request, tmp_path):
    """A node that cannot see the checkout, and whose user has an empty home folder."""
    programs = request.getfixturevalue(getattr(request, "param", "from_wheel")) / "bin"
    with Node(tmp_path / "work", HOME=str(tmp_path / "home")) as node:
        for name in ("PYTHONPATH", "DAYTALLY_DATA_DIR", "DAYTALLY_ENV_FILE", "XDG_DATA_HOME"):
            node.env.pop(name, None)
        node.env["PATH"] = f"{programs}:{node.env['PATH']}"
        node.manage, node.celery = ["daytally"], ["celery", "-A", "config"]
        node.programs = programs
        yield node
