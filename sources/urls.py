from django.urls import path

from sources.http import collect

urlpatterns = [
    path("t.js", collect.tracker, name="daytally_tracker"),
    path("collect", collect.collect, name="daytally_collect"),
]
