"""How facts are kept. What they answer is tested in tests/questions."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import CommandError
from django.db import connections

from stats import query
from stats.facts import blobs, pieces
from stats.facts.layout import Part
from stats.models import FactBlob, FactPiece, FactValues
from stats.queries.facts import blocks, listing
from tests.appenders.histories import DAY, view
from tests.counting import assert_figures, command
from tests.sources.parsing.test_countries import country_file

pytestmark = pytest.mark.django_db


def count():
    command("appender", "start", "visit")
    command("appender", "run")


def visit(*numbers, **columns):
    for number in numbers:
        view(user_id=number, url=f"/{number}", **columns)
    count()


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_ACTIONS", 10)
    monkeypatch.setattr(pieces, "ALWAYS_FOLDED_ACTIONS", 2)


def test_a_late_row_rewrites_its_visitor_and_not_its_day(small_pieces):
    visit(*range(1, 51))
    full = set(FactPiece.objects.values_list("pk", flat=True))
    visit(25, issue_date=f"{DAY}T11:50:00Z")
    assert len(full) == FactPiece.objects.filter(pk__in=full).count() == 5
    assert FactPiece.objects.exclude(pk__in=full).get().action_count == 2
    assert query("visits,bounce_rate").rows == [{"visits": 50, "bounce_rate": 98}]


def test_a_visitor_who_returns_after_a_long_pause_leaves_the_older_pieces_alone(small_pieces):
    visit(*range(1, 51))
    full = list(FactPiece.objects.order_by("pk").values())
    visit(25, issue_date=f"{DAY}T12:30:01Z")
    assert list(FactPiece.objects.filter(action_count=10).order_by("pk").values()) == full
    assert_figures(f"{DAY} / visitor / ALL = 50\n{DAY} / visit / ALL = 51")
    visit(25, issue_date=f"{DAY}T12:15:00Z")
    assert_figures(f"{DAY} / visitor / ALL = 50\n{DAY} / visit / ALL = 50")
    assert query("page_views", where="page=/25").rows == [{"page_views": 3}]


def test_what_was_replaced_is_given_up_and_a_day_is_tidied_when_the_next_begins(small_pieces):
    visit(*range(1, 11))
    for number in (1, 2, 3, 11):
        visit(number)
    visit(1, issue_date="2026-10-05T00:00:00Z")
    assert sum(FactPiece.objects.values_list("action_count", flat=True)) == 15
    assert FactPiece.objects.filter(day=DAY, action_count__lt=10).count() == 1
    listed = {*FactPiece.objects.values_list("pk"), *FactValues.objects.values_list("pk")}
    listed |= {*FactPiece.objects.exclude(replaced_token=0).values_list("replaced_token")}
    assert set(FactBlob.objects.values_list("token")) == listed


def test_a_busy_visitor_leaves_no_copies_behind(small_pieces):
    visit(*[1] * 20)
    for others in range(10, 50, 10):
        visit(1, *range(others, others + 5))
    assert sum(FactPiece.objects.values_list("action_count", flat=True)) == 20 + 4 * 6


def test_a_piece_may_be_larger_than_a_row(monkeypatch):
    monkeypatch.setattr(blobs, "_ROW_BYTES", 50)
    visit(1, 2)
    assert FactBlob.objects.filter(number=2).exists()
    assert query("visits", where="page=/2").rows == [{"visits": 1}]


@pytest.mark.parametrize(
    "damage",
    [
        lambda: FactPiece.objects.all().delete(),
        lambda: FactPiece.objects.update(day="2026-10-03"),
        lambda: FactValues.objects.filter(dimension="page").delete(),
        lambda: FactBlob.objects.filter(part=Part.DETAILS).delete(),
        lambda: FactBlob.objects.filter(part=Part.RUNS).update(packed=b"junk"),
    ],
)
def test_verify_finds_damage_and_rebuild_mends_it(damage):
    visit(1, 2)
    damage()
    with pytest.raises(CommandError):
        command("appender", "verify", "visit")
    command("appender", "rebuild", "visit", "--noinput")
    command("appender", "verify", "visit")
    assert query("visits", "day", "page=/2").rows == [{"day": DAY, "visits": 1}]


def test_a_rebuild_from_scratch_needs_nothing_that_is_stored():
    visit(1, 2)
    FactBlob.objects.all().delete()
    command("appender", "rebuild", "visit", "--from-scratch", "--noinput")
    assert query("visits", where="page=/2").rows == [{"visits": 1}]
    command("appender", "verify", "visit")


def test_verify_does_not_mind_newer_country_data_and_rebuild_takes_it(settings, tmp_path):
    view(ip_address="8.8.8.8")
    count()
    settings.DAYTALLY_COUNTRY_FILE = tmp_path / "newer.mmdb"
    settings.DAYTALLY_COUNTRY_FILE.write_bytes(country_file({"country_code": "VN"}))
    command("appender", "verify", "visit")
    assert query("visits", "country").rows == [{"country": "US", "visits": 1}]
    command("appender", "rebuild", "visit", "--noinput")
    assert query("visits", "country").rows == [{"country": "VN", "visits": 1}]


def test_the_cache_keeps_to_its_bound(small_pieces, monkeypatch):
    visit(*range(1, 101))
    monkeypatch.setattr(blocks, "BLOCK_ACTIONS", 10)
    monkeypatch.setattr(listing._cache, "most_bytes", 20_000)
    assert query("visitors,scroll_depth").rows == [{"visitors": 100, "scroll_depth": None}]
    assert listing._cache.size < 30_000  # all of them take over 100,000


@pytest.mark.django_db(transaction=True)
def test_a_question_is_answered_although_a_batch_overtakes_each_try(monkeypatch):
    visit(1)
    numbers, list_facts = iter([2, 3]), listing.Listing.__init__

    def count_elsewhere():
        visit(next(numbers))
        connections.close_all()

    def list_and_be_overtaken(self, revision):
        list_facts(self, revision)
        with ThreadPoolExecutor() as other:
            other.submit(count_elsewhere).result()

    with monkeypatch.context() as patch:
        patch.setattr(listing.Listing, "__init__", list_and_be_overtaken)
        assert query("visits").rows == [{"visits": 2}]
    assert query("visits").rows == [{"visits": 3}]
