import pytest
from django.contrib.auth.models import Group
from django.core.management import call_command

from dashboard.management.groups import create_groups
from tests.dashboard.known import PAGES
from tests.dashboard.shown import cards

PANEL = "/admin/daytally_appenders/checkpoint/"


def permissions(group):
    return set(Group.objects.get(name=group).permissions.values_list("codename", flat=True))


@pytest.mark.django_db(transaction=True)
def test_migrate_creates_the_groups_and_leaves_an_edited_one_alone():
    Group.objects.all().delete()
    Group.objects.create(name="Analysts")
    call_command("migrate", verbosity=0)
    assert permissions("Analysts") == set()
    assert {"view_statistics", "operate_appenders"} < permissions("Operators")


def test_an_analyst_sees_statistics_and_nothing_else(known, log_in):
    client = log_in("Analysts")
    front_page = client.get("/admin/")
    assert "Bounce rate" in front_page.text
    assert (cards(front_page)["page_views"], cards(front_page)["orders"]) == ("7", "4")
    assert PANEL not in front_page.text
    assert "/admin/manage/" not in front_page.text
    assert client.get(PANEL).status_code == 403
    assert client.get("/admin/daytally_sources/useraction/").status_code == 403


def test_an_operator_is_led_to_the_panel(known, log_in):
    client = log_in("Operators")
    assert PANEL in client.get("/admin/").text
    assert PANEL in client.get("/admin/manage/").text
    assert client.get(PANEL).status_code == 200


@pytest.mark.parametrize("path", ["", "sales/", "sales/?format=csv", "active-now/"])
def test_other_staff_are_refused_and_strangers_must_log_in(known, client, log_in, path):
    assert "/admin/login/" in client.get(PAGES + path).url
    assert log_in().get(PAGES + path).status_code == 403


def test_other_staff_get_the_usual_front_page(known, log_in):
    assert "admin/index.html" in log_in().get("/admin/").template_name


@pytest.mark.parametrize(
    ("group", "ticked", "is_warned"),
    [
        ("Analysts", ["is_active"], True),
        ("Operators", ["is_active"], True),
        ("Customers", ["is_active", "is_superuser"], True),
        ("Analysts", ["is_active", "is_staff"], False),
        ("Analysts", [], False),
        ("Customers", ["is_active"], False),
    ],
)
def test_saving_a_member_who_cannot_log_in_warns(
    admin_client, django_user_model, group, ticked, is_warned
):
    create_groups()
    user = django_user_model.objects.create_user("an")
    form = {"username": "an", "date_joined_0": "2025-01-01", "date_joined_1": "00:00"}
    form |= {"groups": Group.objects.get_or_create(name=group)[0].pk, **dict.fromkeys(ticked, "on")}
    page = admin_client.post(f"/admin/auth/user/{user.pk}/change/", form, follow=True).text
    assert user.groups.get().name == group
    assert ("until you tick “Staff status”" in page) == is_warned
