"""What live traffic has shown about the site's set-up."""

from django.db import models

from sources.columns import ExactTextField


class TrackedDay(models.Model):
    """A day on which a host's page views were recorded live. Its access log would double them."""

    host = ExactTextField(max_length=253)
    day = models.DateField()

    class Meta:
        db_table = "daytally_tracked_day"
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["day", "host"], name="daytally_tracked_key")]


class Forwarder(models.Model):
    """A peer that sent X-Forwarded-For and is not a trusted proxy."""

    address = models.CharField(max_length=64, primary_key=True)
    sightings = models.IntegerField(default=0)
    last_seen_at = models.DateTimeField(db_index=True)

    class Meta:
        db_table = "daytally_forwarder"
        default_permissions = ()
