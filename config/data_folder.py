"""The folder that holds the SQLite database, uploads and the generated secret key."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

from config import environment


def data_folder(checkout: Path | None) -> Path:
    given = environment.text("DAYTALLY_DATA_DIR") or (checkout and checkout / "var")
    folder = Path(given or user_data_path("daytally")).expanduser()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(folder, error) from None
    return folder.resolve()


def kept_secret_key(folder: Path) -> str:
    path = folder / "secret_key"
    try:
        if not path.exists():
            _publish_new_key(path)
        key = path.read_text().strip()
    except OSError as error:
        raise _unusable(folder, error) from None
    if not key:
        raise ImproperlyConfigured(f"{path} is empty. Delete it to get a new secret key.")
    return key


def _publish_new_key(path: Path) -> None:
    """A link appears whole and never replaces a file, so processes that start together agree."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:  # only its owner may read it
        draft.write(secrets.token_urlsafe(50))
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            path.hardlink_to(draft.name)


def _unusable(folder: Path, error: OSError) -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"Cannot use the data folder {folder}: {error.strerror}. "
        "Set DAYTALLY_DATA_DIR to a folder that this user may write."
    )
