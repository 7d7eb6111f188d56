"""Public files that are not part of the project. DAYTALLY_REAL_FILES names their folder.

access.log is from elastic/examples (Apache-2.0). online_retail.csv is December 2010 of the Online
Retail data set (Daqing Chen, UCI Machine Learning Repository, CC BY 4.0).
"""

import os
from decimal import Decimal
from pathlib import Path

import pytest

from sources.models import Item
from tests.counting import all_time, command, count_all, figures

FOLDER = Path(os.environ.get("DAYTALLY_REAL_FILES", Path(__file__).parents[4] / "shared" / "data"))
pytestmark = [
    pytest.mark.skipif(not FOLDER.is_dir(), reason="the real files are absent"),
    pytest.mark.django_db(transaction=True),
]


def test_a_real_access_log_gives_its_known_figures():
    log = FOLDER / "access.log"
    assert "line 8899" in command("import_history", "access-log", log, "--site", "semicomplete.com")
    count_all()
    found = figures()
    # Feeds are 901 of the lines with a page's path, and are not among these.
    known = {17: (532, 230, 145), 18: (915, 419, 254), 19: (787, 494, 287), 20: (646, 351, 239)}
    for day, (lines, people, addresses) in known.items():
        views = found[f"2015-05-{day} / page_view / ALL"]
        assert views + found[f"2015-05-{day} / device_type / BOT"] == lines
        assert views == pytest.approx(people, rel=0.05)
        assert found[f"2015-05-{day} / unique_visitor / IP"] == pytest.approx(addresses, rel=0.05)


def test_a_real_shops_month_gives_its_known_figures_to_the_penny():
    command("import_history", "sales", FOLDER / "online_retail.csv", "--currency", "GBP")
    count_all()
    found = figures()

    def under(part):
        return [value for key, value in found.items() if part in key]

    assert all_time()["ezyrating_statistic_order_paid", "ALL"] == 1699
    revenue = under("order_revenue / GBP")
    assert [sum(column) for column in zip(*revenue, strict=True)] == [1699, Decimal("748957.02")]
    assert found["2010-12-01 / order_revenue / GBP"] == (137, Decimal("58635.56"))
    assert sum(under("sold_quantity")) == 342_228
    for code, quantity in {"84077": 5195, "21212": 4076, "22834": 3382}.items():
        assert sum(under(f"product / {Item.objects.get(code=code).item_id} /")) == quantity
    assert Item.objects.count() == 2822
