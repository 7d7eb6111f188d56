"""The standalone settings, on a throwaway data folder. DATABASE_URL picks the database."""

import atexit
import os
import shutil
import tempfile

_folder = tempfile.mkdtemp(prefix="daytally-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ["DAYTALLY_DATA_DIR"] = _folder

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that threads and other processes can share it.
    DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
