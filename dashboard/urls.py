"""The one URL include of Daytally."""

from django.urls import include, path

urlpatterns = [
    path("", include("sources.urls")),
    path("", include("appenders.urls")),
]
