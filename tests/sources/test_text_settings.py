"""A project that embeds the apps may pass a setting on from its environment, as text."""

import pytest
from django.core.exceptions import ImproperlyConfigured

from appenders import conf as counting
from sources import conf
from sources.parsing.networks import trusted_networks
from tests.counting import assert_figures, count_all, insert


def test_domains_given_as_text_are_no_referrers(db, settings):
    settings.DAYTALLY_DOMAINS = "shop.example, blog.example"
    view = {"action_type": "PAGE_VIEW", "url": "https://shop.example/"}
    insert("actions", view | {"referrer": "https://blog.example/"})
    count_all()
    assert_figures("* / traffic_channel / INTERNAL = 1")


@pytest.mark.parametrize(
    ("name", "read", "text", "value"),
    [
        ("DAYTALLY_PRIMARY", counting.is_primary, "False", False),
        ("DAYTALLY_BATCH_SIZE", counting.batch_size, "500", 500),
        ("DAYTALLY_RETENTION_DAYS", counting.retention_days, "30", 30),
        ("DAYTALLY_COLLECT_RATE", conf.collect_rate, "0", 0),
        ("DAYTALLY_CURRENCIES", conf.currency_names, "1:vnd, 2:USD", {"1": "VND", "2": "USD"}),
        (
            "DAYTALLY_TRUSTED_PROXIES",
            lambda: str(trusted_networks().networks[-1]),
            "::2",
            "::2/128",
        ),
    ],
)
def test_text_is_read_as_in_the_environment_or_refused_by_name(settings, name, read, text, value):
    setattr(settings, name, text)
    assert read() == value
    setattr(settings, name, "nonsense")
    with pytest.raises(ImproperlyConfigured, match=f"{name} has 'nonsense'"):
        read()
