"""Programs and drivers that some tests need. Without one a test is skipped, but never in CI."""

import os
import shutil
from glob import glob
from importlib.util import find_spec

import pytest

_BEYOND_PATH = ["/usr/sbin", *sorted(glob("/usr/lib/postgresql/*/bin"), reverse=True)]


def require(program):
    path = shutil.which(program) or shutil.which(program, path=os.pathsep.join(_BEYOND_PATH))
    return path or _missing(program)


def require_module(name):
    return find_spec(name) or _missing(name)


def _missing(name):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
