"""The counting rules, written again as plainly as possible, over a few known inputs."""

from collections import Counter, defaultdict
from decimal import Decimal

from tests.questions import recount

AGENTS = {
    None: ["UNKNOWN", "UNKNOWN", "UNKNOWN", None],
    "Mozilla/5.0 (X11; Linux x86_64; rv:142.0) Gecko/20100101 Firefox/142.0": [
        "DESKTOP", "LINUX", "FIREFOX", "Firefox 142",
    ],
    "curl/8.5.0": None,
}  # fmt: skip
REFERRERS = {
    None: ["DIRECT", "DIRECT", None],
    "https://www.bing.com/": ["SEARCH", "Bing", "bing.com"],
    "https://example.com/a": ["INTERNAL", None, None],
    "https://blog.example.org/": ["REFERRAL", "blog.example.org", "blog.example.org"],
    "https://accounts.google.com/": ["INTERNAL", None, None],
    "https://semalt.com/": None,
}
# A query's channel and source, and whether they give way to a referrer's.
QUERIES = {"?msclkid=1": ("PAID", "Bing", False), "?fbclid=1": ("SOCIAL", "Facebook", True)}
BREAKDOWNS = (
    "device_type os_name browser_name browser_version traffic_channel traffic_source referrer_host"
)
STATUSES = {"UNPAID", "PAID", "REFUNDED", "CANCELLED"}


class Recount:
    """Takes each table's rows in the order in which they were counted."""

    def __init__(self, history, zone, caps, sightings_to_admit):
        self.caps, self.sightings_to_admit = caps, sightings_to_admit
        self.known, self.sightings = defaultdict(set), Counter()
        self.zone, self.sums, self.dead_letters = zone, defaultdict(lambda: [0, Decimal(0)]), 0
        self.actions(history["actions"])
        self.post_views(history["post-views"])
        self.fold(history["orders"], "order_id", order_is_valid, order_worth)
        self.fold(history["order-items"], "order_item_id", line_is_valid, line_worth)
        self.fold(history["carts"], "cart_id", lambda row: row["action"] != "WISH", cart_worth)
        self.fold(
            history["ratings"], "rating_id", lambda row: row["status"] != "MAYBE", rating_worth
        )

    def figures(self):
        return {
            k: (v, amount) if amount else v for k, (v, amount) in self.sums.items() if v or amount
        }

    def add(self, row, item, statistic, record_type, value=1, amount=0):
        if record_type is not None:
            day = row["issue_date"].astimezone(self.zone).date()
            if statistic in self.caps:
                record_type = self.under_cap((bool(item), statistic), day, record_type)
            total = self.sums[" / ".join(map(str, [*item, day, statistic, record_type]))]
            total[0] += value
            total[1] += amount

    def under_cap(self, statistic, day, record_type):
        known = self.known[statistic, day.year, day.month]
        if record_type not in known and len(known) >= self.caps[statistic[1]]:
            self.sightings[statistic, day, record_type] += 1
            if self.sightings[statistic, day, record_type] < self.sightings_to_admit:
                return "OTHER"
        known.add(record_type)
        return record_type

    def actions(self, rows):
        seen, by_people = set(), []
        for row in rows:
            kind, agent = row["action_type"], AGENTS[row["user_agent"]]
            if not kind:
                self.dead_letters += 1
            elif not agent or (kind == "PAGE_VIEW" and not REFERRERS[row["referrer"]]):
                self.add(row, (), "device_type", "BOT" if kind == "PAGE_VIEW" else None)
            else:
                by_people.append(row)
                self.action(row, (), kind)
                if row["item_id"]:
                    self.action(row, ("product", row["item_id"]), kind)
                for visitor, who in [("IP", row["ip_address"]), ("USER", row["user_id"])]:
                    visit = (row["issue_date"].astimezone(self.zone).date(), visitor, who)
                    if who and visit not in seen:
                        seen.add(visit)
                        self.add(row, (), "unique_visitor", visitor)
        visits = recount.Recount(list(map(as_action, by_people)), self.zone)
        for (day, statistic), value in visits.statistics().items():
            self.sums[f"{day} / {statistic} / ALL"][0] += value

    def action(self, row, item, kind):
        self.add(row, item, "action_count", kind)
        if row["action_time"] > 0:
            self.add(row, item, "action_time", kind, row["action_time"])
        if 0 <= row["scroll_depth"] <= 100:
            self.add(row, item, "scroll_depth_sum", "ALL", row["scroll_depth"])
            self.add(row, item, "scroll_depth_sample_count", "ALL")
        if kind == "ENGAGED_VIEW":
            self.add(row, item, "engaged_view", "ALL")
        if kind == "PAGE_VIEW":
            self.add(row, item, "page_view", "ALL")
            site = breakdowns(row)
            for name, record_type in (
                {"traffic": site["traffic_channel"]} if item else site
            ).items():
                self.add(row, item, name, record_type)

    def post_views(self, rows):
        for row in rows:
            for term in (
                set(row["term_ids"].split(",")) - {"0", "x"} if AGENTS[row["user_agent"]] else []
            ):
                self.add(row, ("term", term), "post_view", "ALL")

    def fold(self, rows, key, is_valid, worth):
        states = defaultdict(list)
        for row in sorted(rows, key=lambda row: (row["issue_date"], row["id"])):
            if not row[key] or not is_valid(row):
                self.dead_letters += 1
                continue
            so_far = states[row[key]]
            for item, statistic, record_type, value, amount in worth(so_far) if so_far else []:
                self.add(row, item, statistic, record_type, -value, -amount)
            so_far.append(row)
            for part in worth(so_far):
                self.add(row, *part)


def breakdowns(view):
    types = AGENTS[view["user_agent"]] + REFERRERS[view["referrer"]]
    site = dict(zip(BREAKDOWNS.split(), types, strict=True))
    path, mark, query = view["url"].removeprefix("https://example.com").partition("?")
    site |= {"domain_name": "example.com", "page_path": path}
    if query and site["traffic_channel"] != "INTERNAL":
        channel, source, gives_way = QUERIES[mark + query]
        if not (gives_way and view["referrer"]):
            site |= {"traffic_channel": channel, "traffic_source": source}
    return site


def as_action(row):
    who, values = row["ip_address"] or row["user_id"] or None, {"action": row["action_type"]}
    if row["action_type"] == "PAGE_VIEW":
        site = breakdowns(row)
        values |= {"channel": site["traffic_channel"], "source": site["traffic_source"]}
        values["page"] = site["page_path"]
    return recount.Action(row["id"], row["issue_date"], who and (who, row["user_agent"]), values)


def order_is_valid(row):
    is_complete = row["amount"] is not None and row["currency"]
    return row["payment_status"] in STATUSES and (row["payment_status"] != "PAID" or is_complete)


def order_worth(states):
    now, one = states[-1], 0 if Decimal(states[0]["amount"] or 0) < 0 else 1
    yield (), "order_placed", "ALL", one, 0
    if any(state["cart_id"] for state in states):
        yield (), "cart_checked_out", "ALL", one, 0
    if now["payment_status"] == "PAID":
        kept = Decimal(now["amount"]) - Decimal(now["refunded_amount"] or 0)
        yield (), "order_paid", "ALL", one, 0
        yield (), "order_revenue", now["currency"], one, kept
    sales = [
        state
        for state in states
        if state["payment_status"] in ("PAID", "REFUNDED")
        and state["amount"] is not None
        and state["currency"]
    ]
    if sales and one:
        yield (), "order_sales", sales[-1]["currency"], 1, Decimal(sales[-1]["amount"])


def line_is_valid(row):
    return row["payment_status"] in STATUSES and (
        row["payment_status"] != "PAID" or row["product_id"]
    )


def line_worth(states):
    now = states[-1]
    if now["payment_status"] == "PAID":
        units = now["quantity"] - (now["refunded_quantity"] or 0)
        yield ("product", now["product_id"]), "sold_quantity", "ALL", units, 0


def cart_worth(states):
    is_open = False
    for state in states:
        if state["action"] == "ADD" and not is_open:
            yield (), "cart_with_products", "ALL", 1, 0
        is_open = {"ADD": True, "CHECKOUT": False}.get(state["action"], is_open)


def rating_worth(states):
    now = states[-1]
    if now["status"] in (None, "ACTIVE"):
        for item in [(), ("product", now["item_id"])] if now["item_id"] else [()]:
            yield item, "rating", "ALL", 1, 0
            yield item, "rating_stars", now["stars"] if 1 <= now["stars"] <= 5 else None, 1, 0
