from dashboard.figures import active_now as module
from dashboard.figures.active_now import active_now
from tests.counting import insert


def action(at="11:58:00", **columns):
    return {"action_type": "CLICK", "created_at": f"2026-10-10 {at}", **columns}


def test_people_are_counted_by_user_or_else_by_address(db):
    insert(
        "actions",
        action(user_id=1, ip_address="192.0.2.1"),
        action(user_id=1, ip_address="192.0.2.2"),
        action(ip_address="192.0.2.3"),
        action(ip_address="::ffff:192.0.2.3"),
        action(ip_address="not an address"),
        action(ip_address="192.0.2.4", user_agent="Googlebot/2.1"),
        action("11:54:00", ip_address="192.0.2.5"),
        action(ip_address="192.0.2.6", issue_date="2026-01-01 10:00:00"),
    )
    assert active_now() == 2


def test_a_busy_site_is_searched_further_back(db, monkeypatch):
    monkeypatch.setattr(module, "_NEWEST_ROWS", (2, 8, 50))
    insert("actions", *(action("11:00:00", user_id=number) for number in range(1, 10)))
    insert("actions", *(action(user_id=number) for number in range(10, 16)))
    assert active_now() == 6
