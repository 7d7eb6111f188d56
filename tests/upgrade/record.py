"""Lets the released code fill each kind of database, and saves the dumps that the tests restore.

    python -m tests.upgrade.record [PYTHON]

PYTHON must have the release's dependencies. The tests need neither those nor git's history.
"""

import subprocess
import sys
from datetime import UTC, date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from tests import servers
from tests.nodes import CHECKOUT, Node
from tests.upgrade import dumps, files

RELEASE, COMMIT = "0.1.0", "33d28b6"
ADMIN = ("admin", "a password for tests")
FIRST_KEPT_DAY = date(2025, 3, 5)


def fill(node):
    def add(table, day=12, **columns):
        node.database.insert(table, [{"issue_date": f"2025-03-{day} 10:00:00", **columns}])

    node.install()
    account = ["--noinput", "--username", ADMIN[0], "--email", "admin@shop.example"]
    node.run("createsuperuser", *account, DJANGO_SUPERUSER_PASSWORD=ADMIN[1])
    files.import_all(node)
    add("order_history", order_id="live", payment_status="PAID", currency="USD", amount="19.99")
    add("order_history", order_id="no amount", payment_status="PAID", currency="USD")
    add("cart_history", cart_id="c", action="ADD")
    add("rating_history", rating_id=1, item_type="product", item_id=7, stars=5)
    add("post_view_history", term_ids="3", user_agent=f"{files.FIREFOX} OneTrust")
    node.run("appender", "run")
    node.run("prune", "--older-than", str((datetime.now(UTC).date() - FIRST_KEPT_DAY).days))
    node.run("appender", "verify", "--all")
    add("user_action_history", day=25, action_type="PAGE_VIEW", url="/pending?gclid=1")


def record(python):
    with TemporaryDirectory() as temporary:
        code = Path(temporary)
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=CHECKOUT)
        subprocess.run(["tar", "-x"], input=archive, cwd=code, check=True)
        for name, kind in servers.KINDS.items():
            with kind() as server:
                node = Node(code / name, server.new_database(), PYTHONPATH=str(code))
                node.manage = [python, code / "manage.py"]
                fill(node)
                dumps.save(node.database, RELEASE, node.folder)


if __name__ == "__main__":
    record(sys.argv[1] if len(sys.argv) > 1 else sys.executable)
