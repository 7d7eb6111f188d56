"""The pages on running Daytally say what is true."""

import re
import shlex

import pytest

from tests.nodes import CHECKOUT

PAGES = sorted([*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")])
ACTIONS = """issue_date,action_type,user_id,ip_address
2025-01-05 10:00:00,PAGE_VIEW,42,203.0.113.7
"""


def text_of(path):
    return (CHECKOUT / path).read_text()


def lines_of(page, language):
    blocks = re.findall(rf"^```{language}\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)
    assert blocks
    return [line.strip() for block in blocks for line in block.splitlines() if line]


def test_the_commands_for_operating_run_in_order(node):
    (node.folder / "actions.csv").write_text(ACTIONS)
    node.run("import_history", "actions", "actions.csv")
    node.add_views(2)
    for line in lines_of("docs/operating.md", "sh"):
        node.run(*shlex.split(line)[1:])
    assert node.views() == 2  # the imported one was undone


@pytest.mark.any_database
def test_the_commands_for_deploying_end_in_a_site_that_lets_its_owner_in(new_node):
    *steps, serve = (shlex.split(line)[1:] for line in lines_of("docs/deploying.md", "sh"))
    answers = {"createsuperuser": ["--noinput", "--username=owner", "--email=owner@shop.example"]}
    for step in steps:
        new_node.run(*step, *answers.get(step[0], []), DJANGO_SUPERUSER_PASSWORD="tea for two")
    new_node.serve(command=serve[0])
    new_node.log_in("/admin/", "owner", "tea for two")
    assert "Log out" in new_node.get("/admin/")[1]
    (new_node.folder / ".env").write_text("\n".join(lines_of("docs/deploying.md", "ini")))
    new_node.run("check", "--deploy", "--fail-level=WARNING")


def test_the_code_for_embedding_is_that_of_the_example_shop():
    files = [*CHECKOUT.glob("examples/shop/config/*.py"), *CHECKOUT.glob("examples/**/*.html")]
    shop = "".join(path.read_text() for path in files)
    lines = lines_of("docs/embedding.md", "(?:python|html)")
    assert [line for line in lines if line not in shop and line != "# ..."] == []


def test_every_setting_is_documented_and_reaches_the_containers():
    source = "".join(path.read_text() for path in CHECKOUT.glob("config/*.py"))
    names = set(re.findall(r'\benv(?:ironment)?\.\w+\(\s*"([A-Z_]+)"', source))
    assert names == set(re.findall(r"^\| `([A-Z_]+)`", text_of("docs/settings.md"), re.MULTILINE))
    kept_out = {name for name in names if f"{name}:" not in text_of("docker-compose.yml")}
    assert kept_out == {"DAYTALLY_DATA_DIR", "DAYTALLY_DEBUG", "DAYTALLY_ENV_FILE"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
