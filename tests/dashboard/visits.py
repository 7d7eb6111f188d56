"""Seven visits, small enough to follow by hand. Today is Saturday 10 October 2026.

| start          | who  | from             | pages             | lasts |
|----------------|------|------------------|-------------------|-------|
| 28 Sep, 10:00  | An   | Google           | /                 | 0     |
| 29 Sep, 10:00  | Chi  | direct           | /                 | 0     |
| 5 Oct, 09:00   | An   | Google, an ad    | /tea /search /pay | 300 s |
| 5 Oct, 09:10   | Binh | Google           | /tea              | 0     |
| 5 Oct, 21:00   | An   | direct           | /                 | 0     |
| 6 Oct, 21:30   | Chi  | Facebook         | / and a sign-up   | 60 s  |
| 7 Oct, 09:00   | An   | Google           | /tea /search      | 40 s  |

An and Binh share an address in Vietnam, and Binh has a phone. Chi is in Germany.
"""

import pytest

from appenders import registry
from tests.counting import command, count_all, insert
from tests.dashboard.known import DESKTOP, FORMULA, MARKUP, PHONE, paid, view

AN = {"ip_address": "192.0.2.1", "user_agent": DESKTOP, "country": "VN"}
BINH = AN | {"user_agent": PHONE}
CHI = {"ip_address": "192.0.2.3", "user_agent": PHONE, "country": "DE"}
_GOOGLE, _OWN = "https://www.google.com/", "https://shop.example/"
_AD = "?utm_medium=cpc&utm_campaign=fall&utm_content=banner&utm_term=green+tea"


def seen(when, who, path="/", referrer=""):
    return view(when[:10], path, issue_date=when, referrer=referrer, **who)


def insert_visits():
    properties = f'{{"plan": "{MARKUP}", "seats": 3}}'
    sign_up = {"action_type": "SIGN_UP", "properties": properties}
    insert(
        "actions",
        seen("2026-09-20 10:00:00", {}),  # in no visit: the history begins before any range
        seen("2026-09-28 10:00:00", AN, "/", _GOOGLE),
        seen("2026-09-29 10:00:00", CHI),
        seen("2026-10-05 09:00:00", AN, f"/tea{_AD}", _GOOGLE),
        seen("2026-10-05 09:01:00", AN, "/search?q=Lotus", _OWN),
        seen("2026-10-05 09:05:00", AN, "/pay", _OWN),
        seen("2026-10-05 09:10:00", BINH, "/tea", _GOOGLE),
        seen("2026-10-05 21:00:00", AN),
        seen("2026-10-06 21:30:00", CHI, "/", "https://l.facebook.com/"),
        seen("2026-10-06 21:31:00", CHI) | sign_up,
        seen("2026-10-07 09:00:00", AN, "/tea", _GOOGLE),
        seen("2026-10-07 09:00:40", AN, f"/search?q={FORMULA.replace('+', '%2B')}", _OWN),
    )
    insert("orders", paid("2026-10-05", "A", "10.50"))


def count_visits():
    insert_visits()
    count_all()


def upgrade_after_pruning():
    insert_visits()
    with pytest.MonkeyPatch.context() as older_release:
        others = [each for each in registry.registered if each.name != "visit"]
        older_release.setattr(registry, "registered", others)
        count_all()
        command("prune", "--older-than", 4)
    count_all()
