"""The questions. No process is timed twice on one filter."""

TOTALS = ["visitors", "visits", "page_views", "bounce_rate", "visit_duration"]
TOPS = ["source", "country", "browser", "page"]
WARM_UP = [["browser=SAFARI"], ["page=/products/7", "channel=EMAIL"]]
FILTERS = {
    "one broad filter": [
        ["device=MOBILE"],
        ["device=DESKTOP"],
        ["browser=CHROME"],
        ["source=Google"],
        ["country=US"],
    ],
    "one narrow filter": [
        ["source=ChatGPT"],
        ["country=SE"],
        ["campaign=sale-3"],
        ["source=blog2.example"],
        ["country=NZ"],
    ],
    "one page filter": [
        ["page=/"],
        ["page=/products/1"],
        ["page=/blog/3"],
        ["page=/products/20"],
        ["page=/blog/300"],
    ],
    "two filters": [
        ["device=MOBILE", "source=Google"],
        ["device=DESKTOP", "country=US"],
        ["browser=CHROME", "channel=DIRECT"],
        ["country=VN", "source=Facebook"],
        ["device=MOBILE", "page=/products/2"],
    ],
}
#: Over all time.
HARD = [
    {"metrics": TOTALS, "by": ["page"]},
    {"metrics": TOTALS, "by": ["hour"], "where": ["page~1"]},
    {"metrics": TOTALS, "by": ["page", "source", "country"], "limit": 10},
    {"metrics": TOTALS, "by": ["entry_page", "exit_page"], "limit": 10},
    {"metrics": TOTALS, "by": ["day", "country", "browser"], "where": ["page!=/"]},
    {"metrics": TOTALS, "by": ["hour", "page", "browser_version"]},
]
