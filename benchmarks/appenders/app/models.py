from django.db import models

from stats.sql.columns import KeyField


class Signup(models.Model):
    email = models.EmailField()
    plan = models.CharField(max_length=20)
    issue_date = models.DateTimeField()


def key(length: int = 64) -> KeyField:
    return KeyField(max_length=length, null=True)


class NormalizedAction(models.Model):
    """What the GROUP BY baseline reads: an action with all the normalizing done beforehand."""

    day = models.DateField()
    is_bot = models.BooleanField()
    user_id = models.BigIntegerField(null=True)
    action_time = models.BigIntegerField(null=True)
    scroll_depth = models.BigIntegerField(null=True)
    action_type, ip_address, device_type, os_name = key(), key(), key(), key()
    browser_name, browser_version, in_app_browser = key(), key(), key()
    domain_name, traffic_channel, traffic_source = key(), key(), key()
    referrer_host, utm_campaign, page_path = key(), key(), key(191)
