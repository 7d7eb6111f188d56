"""The files that 0.1.0 imported. Its dumps hold their fingerprints, so they must never change."""

FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
CAMPAIGNS = 1_005  # five more than the cap knows


def _log_line(day, target, referrer="-", agent=FIREFOX, visitor=1):
    request = f'[{day:02}/Mar/2025:09:30:00 +0000] "GET {target} HTTP/1.1" 200 512'
    return f'203.0.113.{visitor} - - {request} "{referrer}" "{agent}"\n'


def _log():
    return "".join(
        [
            # The 1st is pruned.
            _log_line(1, "/"),
            _log_line(1, "/", "https://semalt.com/"),
            _log_line(10, "/"),
            _log_line(10, "/"),
            _log_line(10, "/", "https://semalt.com/", visitor=2),
            _log_line(10, "/", agent="curl/8.5.0", visitor=3),
            _log_line(11, "/reset?token=SECRET&utm_source=fb", "https://a.example/?to=SECRET"),
            _log_line(11, "/leave/ann@example.org/now?ttclid=1"),
        ]
    )


def _actions():
    lines = [
        "issue_date,created_at,action_type,user_id,url,item_type,item_code",
        "2025-03-12 10:00,2025-03-12 10:00,PAGE_VIEW,7,/mug?session=SECRET&fbclid=1,product,MUG-1",
        # 0.1.0 took this issue_date for a wrong clock.
        "2025-03-20 10:00,2025-03-12 10:00,SIGN_UP,7,,,",
        *(
            f"2025-03-13 10:00,2025-03-13 10:00,PAGE_VIEW,,/?utm_campaign=c{number},,"
            for number in range(CAMPAIGNS)
        ),
    ]
    return "\n".join(lines) + "\n"


_SALES = """InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice
536365,MUG-1,Tall mug,6,2025-03-14 08:26,2.55
536365,CAP-2,Red cap,1,2025-03-14 08:26,9.00
536366,MUG-1,Tall mug,2,2025-03-15 11:00,2.55
C536367,MUG-1,Tall mug,-1,2025-03-16 12:00,2.55
"""


def import_all(node):
    """They are imports 1, 2 and 3."""
    for kind, name, text, *options in [
        ("access-log", "access.log", _log(), "--site", "shop.example"),
        ("sales", "sales.csv", _SALES, "--currency", "GBP"),
        ("actions", "actions.csv", _actions()),
    ]:
        (node.folder / name).write_text(text, "utf-8")
        node.run("import_history", kind, name, *options)
