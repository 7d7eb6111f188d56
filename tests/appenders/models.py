"""Tables of a developer's own, for appenders written in the tests."""

import uuid

from django.db import models


class Own(models.Model):
    class Meta:
        abstract = True
        app_label = "daytally_tests"


class Signup(Own):
    plan = models.CharField(max_length=300, default="free")
    fee = models.DecimalField(max_digits=20, decimal_places=6, default=0)
    created_at = models.DateTimeField(null=True)


class Subscription(Own):
    customer = models.CharField(max_length=20, db_index=True)
    plan = models.CharField(max_length=20)
    is_active = models.BooleanField(default=True)
    changed_on = models.DateField()


class Entry(Own):
    number = models.IntegerField()
    created_at = models.DateTimeField()


class Ping(Own):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=20)
    created_at = models.DateTimeField()
