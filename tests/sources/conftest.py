import gzip
from itertools import count

import pytest
from django.core.cache import cache

from sources.http import variety
from tests.counting import command


@pytest.fixture(autouse=True)
def _fresh_surroundings(settings, tmp_path):
    settings.DAYTALLY_DATA_DIR = tmp_path / "data"
    settings.DAYTALLY_DOMAINS = ["shop.example"]
    settings.TIME_ZONE = "UTC"
    cache.clear()
    variety._seen.cache_clear()


@pytest.fixture
def load(db, tmp_path):
    """Saves the content under a new name, imports it, and returns what the command printed."""
    numbers = count()

    def load(kind, content, *options, gzipped=False):
        content = content.encode() if isinstance(content, str) else content
        path = tmp_path / f"file-{next(numbers)}"
        path.write_bytes(gzip.compress(content) if gzipped else content)
        return command("import_history", kind, path, *options)

    return load
