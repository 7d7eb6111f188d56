"""A whole database as SQL, from each server's own tool."""

import lzma
import re
import subprocess
from pathlib import Path

from tests.programs import require

# Lines that only a client as new as the dumping one understands.
_CLIENT_LINES = re.compile(r"^(?:\\(?:un)?restrict |/\*M?!999999).*\n", re.MULTILINE)


def save(database, release, folder):
    """Files that were imported from `folder` are named without it."""
    server = database.server
    if server.vendor == "sqlite":
        with database.connect() as connection:
            text = "\n".join(connection.iterdump())
    elif server.vendor == "mysql":
        command = [require("mariadb-dump"), *_login(server), "--hex-blob", "--skip-comments"]
        text = subprocess.check_output([*command, database.name], encoding="utf-8")
    else:
        command = [require("pg_dump"), "--no-owner", database.url]
        text = subprocess.check_output(command, encoding="utf-8")
    text = text.replace(f"{folder}/", "")
    path = _path(database, release)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(lzma.compress(_CLIENT_LINES.sub("", text).encode()))


def restore(database, release):
    server, script = database.server, lzma.decompress(_path(database, release).read_bytes())
    if server.vendor == "sqlite":
        with database.connect() as connection:
            connection.executescript(script.decode())
        return
    if server.vendor == "mysql":
        command = [require("mariadb"), *_login(server), database.name]
    else:
        command = [require("psql"), "--set=ON_ERROR_STOP=1", database.url]
    subprocess.run(command, input=script, check=True, stdout=subprocess.DEVNULL)


def _login(server):
    return ["--no-defaults", "--host=127.0.0.1", f"--port={server.port}", "--user=root"]


def _path(database, release):
    return Path(__file__).parent / release / f"{database.server.vendor}.sql.xz"
