"""The admin's jobs that 0.1.0 left behind."""

from tests.nodes import Node
from tests.upgrade import dumps
from tests.upgrade.record import RELEASE


def test_a_waiting_job_runs_a_running_one_has_failed_and_a_finished_one_stays(
    database_server, tmp_path
):
    database = database_server.new_database()
    dumps.restore(database, RELEASE)
    for stage in ("waiting", "running", "done"):
        database.query(
            "INSERT INTO daytally_job (appender, kind, requested_by, stage, progress, outcome, "
            f"details, created_at, updated_at) VALUES ('cart', 'retry', 'left', '{stage}', 0, 0, "
            "'[]', '2025-03-14 10:00:00', '2025-03-14 10:00:00')"
        )
    left = "SELECT stage FROM daytally_job WHERE requested_by = 'left'"
    with Node(tmp_path, database) as node:
        node.run("migrate")
        node.serve()
        node.wait_until(lambda: not database.query(f"{left} AND due_at IS NOT NULL"))
        assert [stage for (stage,) in database.query(f"{left} ORDER BY id")] == [
            "done",
            "failed",
            "done",
        ]
