import logging
import re
import sys

import pytest

from appenders.scheduling import lock
from tests import servers
from tests.certificates import self_signed

pytestmark = pytest.mark.any_database

REACH_BROKER = """
from config.celery import app
app.connection_for_write().ensure_connection(max_retries=0).default_channel.client.ping()
"""


def test_celery_counts_through_tls_without_a_warning(node, tmp_path):
    certificate, key = self_signed(tmp_path, "redis")
    with servers.RedisOverTLS(certificate, key) as redis:
        node.env |= {"REDIS_URL": redis.url, "SSL_CERT_FILE": str(certificate)}  # as a system CA
        node.worker(), node.beat()
        node.add_views(2)
        node.wait_for_views(2)
        assert not re.search(r"\sWARNING\b", node.logs())


@pytest.mark.parametrize(
    ("address", "query", "is_trusted"),
    [
        ("127.0.0.1", "", False),
        ("203.0.113.7", "?ssl_ca_certs={}", False),
        ("127.0.0.1", "?ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={}", True),
        ("203.0.113.7", "?ssl_ca_certs={}&ssl_check_hostname=no", True),
        ("203.0.113.7", "?ssl_cert_reqs=CERT_NONE", True),
    ],
)
def test_the_broker_and_the_lock_agree_on_whom_to_trust(
    new_node, tmp_path, settings, address, query, is_trusted
):
    certificate, key = self_signed(tmp_path, "redis", address)
    with servers.RedisOverTLS(certificate, key) as redis:
        url = settings.DAYTALLY_REDIS_URL = redis.url + query.format(certificate)
        broker = new_node.attempt([sys.executable, "-c", REACH_BROKER], REDIS_URL=url)
        if is_trusted:
            assert (broker.returncode, broker.stderr, lock.redis_problem()) == (0, "", None)
        else:
            assert "CERTIFICATE_VERIFY_FAILED" in broker.stderr
            assert "?ssl_ca_certs=" in lock.redis_problem()


def test_the_lock_warns_once_for_each_outage(redis_server, settings, caplog):
    def is_held():
        with lock.primary_lock() as renew:
            return renew is not None

    settings.DAYTALLY_REDIS_URL = redis_server.url
    for outages in (1, 2):
        assert is_held()
        redis_server.crash()
        assert [is_held(), is_held(), is_held()] == [False] * 3
        assert [record.levelno for record in caplog.records] == [logging.WARNING] * outages
        redis_server.recover()
