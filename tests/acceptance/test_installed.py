import re

import pytest

from tests.nodes import CHECKOUT

pytestmark = [pytest.mark.any_database, pytest.mark.slow]

ACTIONS = """issue_date,action_type,url,referrer
2025-01-05 10:00:00,PAGE_VIEW,https://shop.example/,https://www.google.com/
"""


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.mark.parametrize("installed_node", ["from_wheel", "from_git"], indirect=True)
def test_an_installed_daytally_imports_counts_and_serves(installed_node, redis_server):
    node, environment = installed_node, installed_node.programs.parent
    before = files_in(environment)
    (node.folder / ".env").write_text(f"REDIS_URL={redis_server.url}")
    node.install()

    def import_a_view_from(source):
        (node.folder / "actions.csv").write_text(ACTIONS.replace("google", source))
        node.run("import_history", "actions", "actions.csv")

    def sources():
        return {row["record_type"] for row in node.report("traffic_source", "--by", "type")}

    import_a_view_from("google")
    node.run("appender", "run")
    assert sources() == {"Google"}

    celery = [node.worker(), node.beat()]
    import_a_view_from("bing")
    node.wait_until(lambda: "Bing" in sources())
    assert [process.stop() for process in celery] == [0, 0]

    node.serve()
    import_a_view_from("facebook")
    node.wait_until(lambda: "Facebook" in sources())
    for path in ["/t.js", *re.findall(r'"(/static/[^"]+)"', node.get("/admin/")[1])]:
        assert node.get(path)[0] == 200, path
    assert files_in(environment) == before
    assert list((node.folder.parent / "home").rglob("daytally/daytally.sqlite3"))


def test_the_installed_demo_shows_its_dashboard_in_both_languages(installed_node):
    demo = installed_node.serve(command="demo", DATABASE_URL="mysql://no-driver")
    password = re.search(r"(?i)password\W+(\S+)", demo.output())[1]
    name = re.search(r"(?i)(?:user ?name|user|login):\s+(\S+)", demo.output())[1]
    installed_node.log_in("/admin/", name, password)
    assert "Visitors" in installed_node.get("/admin/")[1]
    status, page = installed_node.get("/admin/", **{"Accept-Language": "vi"})
    assert (status, "Visitors" in page) == (200, False)
    for path in re.findall(r'"(/static/[^"]+)"', page):
        assert installed_node.get(path)[0] == 200, path


def test_the_wheel_holds_every_file_of_the_packages_and_takes_four_names(from_wheel, repository):
    (site,) = from_wheel.glob("lib/*/site-packages")
    for package in ("sources", "stats", "appenders", "dashboard"):
        installed = {path.relative_to(site) for path in files_in(site / package)}
        assert installed == {
            path.relative_to(repository) for path in files_in(repository / package)
        }
    assert not [name for name in ("config", "templates", "tests") if (site / name).exists()]


def test_an_app_in_the_working_folder_brings_its_appender(installed_node):
    app = installed_node.folder / "store"
    app.symlink_to(CHECKOUT / "examples/shop/store")
    listed = installed_node.check(
        [
            "daytally",
            "shell",
            "-v0",
            "-c",
            "from appenders import registry as r; print(r.get_appender('signup').name)",
        ],
        DAYTALLY_EXTRA_APPS="store",
    )
    assert listed == "signup\n"
