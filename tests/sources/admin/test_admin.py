import html
import re

import pytest
from django.contrib.auth.models import Permission
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sources.http import tokens
from sources.importing import jobs
from sources.models import (
    HISTORY_KINDS,
    Import,
    Item,
    Order,
    OrderItem,
    Token,
    UploadPart,
    UserAction,
)
from tests.counting import count_all, figures

pytestmark = pytest.mark.django_db
APP = "/admin/daytally_sources"
SALES = b"Order,Date,SKU,Qty,Price\n1,01/02/2025,A,2,1000.5\n<b>,x,A,1,1\n"


def upload(client, **options):
    form = {"file": SimpleUploadedFile("<i>.csv", SALES), "kind": "sales", **options}
    return client.post(f"{APP}/import/add/", form).url


@pytest.fixture
def staff(client, django_user_model):
    user = django_user_model.objects.create_user("staff", is_staff=True)
    client.force_login(user)

    def allowed_to(*names):
        own = Permission.objects.filter(content_type__app_label="daytally_sources")
        user.user_permissions.set(own.filter(codename__in=names))
        return client

    return allowed_to


def test_an_upload_shows_its_totals_then_goes_in_and_can_be_undone(transactional_db, admin_client):
    page = upload(admin_client, currency="USD")
    assert "whether day or month comes first" in admin_client.get(page).text
    admin_client.post(page, {"check": "1", "currency": "USD", "date_order": "dmy"})
    preview = admin_client.get(page).text
    assert all(part in preview for part in ("2025-02-01", "2,001.00", "Line 3", "&lt;i&gt;.csv"))
    assert not Order.objects.exists()

    for _ in range(2):
        admin_client.post(page, {"import": "1"})
    record = Import.objects.get()
    assert (record.state, record.user, record.rows, record.due_at) == ("done", "admin", 2, None)
    assert not UploadPart.objects.exists()
    rejected = admin_client.get(f"{APP}/import/{record.pk}/rejected/")
    assert b"<b>,x" in b"".join(rejected.streaming_content)
    count_all()
    assert figures()["2025-02-01 / order_revenue / USD"] == (1, 2001)

    assert "Yes, undo it" in admin_client.get(f"{APP}/import/{record.pk}/undo/").text
    assert Order.objects.exists()
    admin_client.post(f"{APP}/import/{record.pk}/undo/")
    assert (figures(), Order.objects.count(), Import.objects.get().state) == ({}, 0, "undone")


def test_large_jobs_wait_for_the_scheduler(transactional_db, admin_client, monkeypatch):
    for limit in ("SMALL_UPLOAD_BYTES", "SMALL_UNDO_ROWS"):
        monkeypatch.setattr(f"sources.importing.jobs.{limit}", 1)
    monkeypatch.setattr("sources.importing.jobs.PART_BYTES", 7)

    def finish(state):
        assert jobs.has_waiting_work()
        assert 'http-equiv="refresh"' in admin_client.get(page).text
        jobs.run_waiting_work()
        assert not jobs.has_waiting_work()
        assert Import.objects.get().state == state

    page = upload(admin_client, currency="USD", date_order="mdy")
    finish("checked")
    admin_client.post(page, {"import": "1"})
    finish("done")
    assert Order.objects.get().amount == 2001
    admin_client.post(page.replace("change", "undo"))
    finish("undone")


def test_a_wrong_option_is_shown_on_the_form(admin_client):
    form = {"file": SimpleUploadedFile("a.csv", SALES), "kind": "sales", "time_zone": "Mars"}
    assert "no time zone" in admin_client.post(f"{APP}/import/add/", form).text
    assert not Import.objects.exists()


def test_seeing_uploading_and_undoing_are_separate_permissions(staff):
    page = upload(staff("add_import"), currency="USD", date_order="dmy")
    assert staff().get(page).status_code == 403
    viewer = staff("view_import")
    assert viewer.get(page).status_code == 200
    for address in (page, page.replace("change", "undo"), f"{APP}/import/add/"):
        assert viewer.post(address, {"import": "1"}).status_code == 403
    assert viewer.get(page.replace("change", "rejected")).status_code == 403
    assert not Order.objects.exists()


def test_a_token_is_shown_once_stored_hashed_and_revoked(admin_client):
    page = admin_client.post(f"{APP}/token/add/", {"name": "shop", "scope": "write"}).text
    secret = re.search(r'value="(dt_[^"]+)"', page)[1]
    token = tokens.authenticate(secret, "write")
    assert not tokens.authenticate(secret, "read")
    assert secret not in str(Token.objects.values().get())
    assert secret not in admin_client.get(f"{APP}/token/{token.pk}/change/").text
    admin_client.post(f"{APP}/token/", {"action": "revoke", "_selected_action": token.pk})
    assert not tokens.authenticate(secret, "write")


@pytest.mark.parametrize("model", [*HISTORY_KINDS.values(), Item])
def test_each_table_is_read_only_behind_its_own_permission(staff, model):
    row = model.objects.create(**({"item_type": "a", "item_id": 1} if model is Item else {}))
    name = model._meta.model_name
    assert staff("view_import").get(f"{APP}/{name}/").status_code == 403
    viewer = staff(f"view_{name}")
    for page in ("", f"?q={row.pk}", "?q=x", f"?q={'9' * 19}", f"{row.pk}/change/"):
        assert viewer.get(f"{APP}/{name}/{page}").status_code == 200
    for page in ("add/", f"{row.pk}/change/", f"{row.pk}/delete/"):
        assert viewer.post(f"{APP}/{name}/{page}").status_code == 403


def test_history_is_paged_by_id_and_never_counted(admin_client):
    UserAction.objects.bulk_create(UserAction(url=f"<{number}>") for number in range(150))
    with CaptureQueriesContext(connection) as queries:
        newest = admin_client.get(f"{APP}/useraction/").text
    reads = [query["sql"] for query in queries if "user_action_history" in query["sql"]]
    assert reads
    assert "101 results" not in newest
    assert all("LIMIT" in sql and "COUNT" not in sql for sql in reads)
    older = admin_client.get(f"{APP}/useraction/" + re.search(r"\?id__lt=\d+", newest)[0]).text
    shown = re.findall(r"&lt;(\d+)&gt;", newest + older)
    assert shown == [str(number) for number in reversed(range(150))]


def hidden_fields(page, form_id):
    form = re.search(rf'<form[^>]+id="{form_id}".*?</form>', page, re.DOTALL)[0]
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))


def test_a_search_from_older_rows_starts_at_the_newest_and_pages_on(admin_client):
    Order.objects.bulk_create(Order(order_id=n % 2, cart_id=f"<{n}>") for n in range(250))

    def follow(page, text):
        link = re.search(rf'href="([^"]*)">{text}', page)[1]
        return admin_client.get(f"{APP}/order/{html.unescape(link)}").text

    older = follow(admin_client.get(f"{APP}/order/").text, "Older rows")
    search = hidden_fields(older, "changelist-search") | {"q": "0"}
    found = admin_client.get(f"{APP}/order/", search).text
    more = follow(found, "Older rows")
    shown = re.findall(r"&lt;(\d+)&gt;", found + more)
    assert shown == [str(number) for number in range(248, -1, -2)]
    assert "Newest rows" not in found
    assert re.findall(r"&lt;(\d+)&gt;", follow(more, "Newest rows")) == shown[:100]


@pytest.mark.parametrize(
    ("kind", "row", "label"),
    [
        ("order-items", {"product_id": 2**52}, "&lt;b&gt;Mug (MUG)"),
        ("carts", {"product_id": 7}, "TEA"),
        ("ratings", {"item_type": " Product", "item_id": 7}, "TEA"),
        ("actions", {"item_type": "post", "item_id": 7}, "Brewing"),
        ("post-views", {"post_id": 7, "term_ids": "x"}, "Brewing"),
        ("post-views", {"term_ids": "7, 8"}, "Guides, 8"),
    ],
)
def test_history_names_its_items_from_the_catalog(admin_client, kind, row, label):
    Item.objects.create(item_type="product", item_id=2**52, code="MUG", name="<b>Mug")
    Item.objects.create(item_type="product", item_id=7, code="TEA")
    Item.objects.create(item_type="post", item_id=7, name="Brewing")
    Item.objects.create(item_type="term", item_id=7, name="Guides")
    saved = HISTORY_KINDS[kind].objects.create(**row)
    for page in ("", f"{saved.pk}/change/"):
        assert f">{label}<" in admin_client.get(f"{APP}/{saved._meta.model_name}/{page}").text


def test_a_list_asks_the_catalog_once_and_keeps_a_shops_own_ids(admin_client):
    OrderItem.objects.bulk_create(
        OrderItem(order_item_id=number, product_id=number) for number in (987654321, 2**52)
    )
    with CaptureQueriesContext(connection) as queries:
        page = admin_client.get(f"{APP}/orderitem/").text
    assert sum("daytally_item" in query["sql"] for query in queries) == 1
    assert page.count(">987654321<") == 2
    assert '<a href="?q=4503599627370496" title="4503599627370496">…370496</a>' in page


def test_a_token_form_that_is_sent_again_makes_no_second_token(admin_client):
    def new_form():
        page = admin_client.get(f"{APP}/token/add/").text
        return hidden_fields(page, "token_form") | {"name": "shop", "scope": "write"}

    form = new_form()
    secret = re.search(r'value="(dt_[^"]+)"', admin_client.post(f"{APP}/token/add/", form).text)[1]
    again = admin_client.post(f"{APP}/token/add/", form, follow=True).text
    assert "was already made" in again
    assert secret not in again
    assert tokens.authenticate(secret, "write") == Token.objects.get()
    admin_client.post(f"{APP}/token/add/", new_form())
    assert Token.objects.count() == 2
