"""Plays the made-up shop's visits and sales, and writes them to history."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import count
from typing import Any, TypeVar
from urllib.parse import urlencode

import polars as pl
from django.db import transaction
from django.utils.text import slugify

from dashboard.demo import audience
from dashboard.demo.catalog import POSTS, PRODUCTS, TERMS
from sources.models import HISTORY_KINDS, Item
from stats import sql

Choice = TypeVar("Choice")

DAYS = 90
SITE = "https://shop.example"
DONG_A_DOLLAR = 25_000
_PAGES: dict[tuple[str, str | None, int | None], float] = {
    ("/", None, None): 5.0,
    ("/shop", None, None): 3.0,
    ("/about", None, None): 0.4,
    ("/shipping", None, None): 0.5,
    **{
        (f"/products/{slugify(product.name.replace('Đ', 'D'))}", "product", number): 3 / rank**0.8
        for rank, (number, product) in enumerate(PRODUCTS.items(), start=1)
    },
    **{(f"/blog/{slugify(title)}", "post", n): 2 / n for n, (title, _) in POSTS.items()},
}


class Shop:
    def __init__(self, now: datetime) -> None:
        self._now = now
        self._random = random.Random(1)
        self._ids = count(1001)
        self._rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self._agents = self._random.choices([*audience.AGENTS], [*audience.AGENTS.values()], k=997)
        self._countries = [self._pick(audience.COUNTRIES) for _ in range(991)]

    def save(self) -> int:
        """Returns the number of history rows."""
        for moment, arrival in self._arrivals():
            self._visit(moment, arrival)
        with transaction.atomic():
            Item.objects.bulk_create(_catalog())
            for kind, rows in self._rows.items():
                frame = pl.DataFrame(rows, infer_schema_length=None).sort("issue_date")
                stamp = pl.col("issue_date").dt.strftime("%Y-%m-%d %H:%M:%S%.6f")
                sql.insert(HISTORY_KINDS[kind], frame.with_columns(stamp, created_at=stamp))
        return sum(map(len, self._rows.values()))

    def _arrivals(self) -> Iterator[tuple[datetime, tuple[str, str]]]:
        midnight = self._now.replace(hour=0, minute=0, second=0, microsecond=0)
        for age in range(DAYS):
            day = midnight - timedelta(days=age)
            usual = (400 - 2 * age) * audience.WEEKDAYS[day.weekday()] * self._random.gauss(1, 0.05)
            mailed = {9: 170, 8: 60}.get(age % 21, 0)  # a newsletter every three weeks
            ways = [self._pick(audience.ARRIVALS) for _ in range(int(usual))]
            for way in ways + [audience.NEWSLETTER] * mailed:
                yield day + timedelta(hours=self._pick(audience.HOURS) + self._random.random()), way
        for seconds_ago in range(10, 100, 15):  # so that somebody is active now
            yield self._now - timedelta(seconds=seconds_ago), self._pick(audience.ARRIVALS)

    def _visit(self, moment: datetime, arrival: tuple[str, str]) -> None:
        chance = self._random.random
        who = int(60_000 * chance() ** 2.5) + 1  # low numbers are the regulars
        is_bot = chance() < 0.07
        agent = self._pick(audience.BOTS) if is_bot else self._agents[who % len(self._agents)]
        home = who - (who % 8 == 7)  # some share an address
        person = {
            "user_id": who if who % 6 == 0 else None,
            "ip_address": f"2001:db8:{home:x}::1",
            "user_agent": agent,
            "country": self._countries[home % len(self._countries)],
        }
        referrer, query = arrival
        cart_id, cart = f"cart-{next(self._ids)}", {}
        bounce = next(odds for part, odds in audience.BOUNCES.items() if part in referrer + query)
        for step in range(1 if chance() < bounce else self._random.choice([2, 2, 2, 3, 3, 4, 6])):
            path, item_type, item_id = self._pick(_PAGES)
            if step and chance() < 0.08:
                path, item_type, item_id = "/search", None, None
                query = "?" + urlencode({"q": self._pick(audience.SEARCHES)})
            page = {"url": SITE + path + query, "item_type": item_type, "item_id": item_id}
            self._read(moment, person | page, referrer)
            if item_type == "post" and item_id:
                terms = POSTS[item_id][1]
                self._add("post-views", moment, post_id=item_id, term_ids=terms, user_agent=agent)
            moment += timedelta(seconds=self._random.uniform(15, 120))
            if item_type == "product" and item_id and not is_bot and chance() < 0.11:
                cart[item_id] = self._random.choice([1, 1, 1, 2, 3])
                line = {"product_id": item_id, "quantity": cart[item_id]}
                self._add("carts", moment, cart_id=cart_id, action="ADD", **line)
                is_coffee = PRODUCTS[item_id].name.endswith(("250 g", "500 g", "1 kg"))
                grind = self._pick(audience.GRINDS) if is_coffee else None
                self._act(moment, "ADD_TO_CART", person | page, grind=grind)
            elif chance() < 0.015:
                self._act(moment, "SIGN_UP", person | page, form=self._pick(audience.SIGN_UP_FORMS))
            referrer, query = SITE + path, ""
        if cart and chance() < 0.42:
            self._add("carts", moment, cart_id=cart_id, action="CHECKOUT")
            self._order(moment, cart_id, cart, "VND" if person["country"] == "VN" else "USD")

    def _read(self, moment: datetime, page: dict[str, Any], referrer: str) -> None:
        self._add("actions", moment, action_type="PAGE_VIEW", referrer=referrer, **page)
        seconds = self._random.lognormvariate(3.2 if page["item_type"] == "post" else 2.5, 1.1)
        if seconds >= 10:
            depth = min(100, int(self._random.gauss(45, 15) + seconds / 2))
            stay = {"action_time": int(seconds * 1000), "scroll_depth": max(depth, 5)}
            engaged = moment + timedelta(seconds=10)
            self._add("actions", engaged, action_type="ENGAGED_VIEW", **stay, **page)

    def _act(
        self, moment: datetime, action: str, page: dict[str, Any], **properties: object
    ) -> None:
        self._add("actions", moment, action_type=action, properties=json.dumps(properties), **page)

    def _order(self, moment: datetime, cart_id: str, cart: dict[int, int], currency: str) -> None:
        order_id = f"A{next(self._ids)}"
        lines = {product: next(self._ids) for product in cart}
        amount = sum(PRODUCTS[product].dollars * quantity for product, quantity in cart.items())
        rate = DONG_A_DOLLAR if currency == "VND" else 1
        order = {"cart_id": cart_id, "currency": currency, "amount": Decimal(amount * rate)}
        outcome = self._pick({"PAID": 85, "CANCELLED": 10, "REFUNDED": 5})
        states = [("UNPAID", 0.0), ("CANCELLED" if outcome == "CANCELLED" else "PAID", 0.002)]
        states += [("REFUNDED", self._random.uniform(2, 9))] if outcome == "REFUNDED" else []
        for status, days_later in states:
            when = moment + timedelta(days=days_later)
            state = {"order_id": order_id, "payment_status": status}
            self._add("orders", when, **state, **order)
            for product, quantity in cart.items():
                line = {"order_item_id": lines[product], "product_id": product}
                self._add("order-items", when, quantity=quantity, **state, **line)
        for product in cart:
            if outcome != "CANCELLED" and self._random.random() < 0.4:
                stars = round(self._random.gauss(PRODUCTS[product].quality, 0.9))
                rating = {"rating_id": next(self._ids), "stars": max(1, min(5, stars))}
                when = moment + timedelta(days=self._random.uniform(2, 8))
                self._add("ratings", when, item_type="product", item_id=product, **rating)

    def _add(self, kind: str, moment: datetime, **columns: object) -> None:
        if moment <= self._now:
            self._rows[kind].append({"issue_date": moment.replace(tzinfo=None), **columns})

    def _pick(self, weights: Mapping[Choice, float]) -> Choice:
        return self._random.choices(list(weights), list(weights.values()))[0]


def _catalog() -> list[Item]:
    names = {
        "product": {number: product.name for number, product in PRODUCTS.items()},
        "post": {number: title for number, (title, _) in POSTS.items()},
        "term": TERMS,
    }
    return [
        Item(item_type=item_type, item_id=number, name=name)
        for item_type, named in names.items()
        for number, name in named.items()
    ]
