"""The one URL include of Daytally."""

from django.urls import include, path

from dashboard.api.endpoints import api

urlpatterns = [
    path("api/", api.urls),
    path("", include("sources.urls")),
    path("", include("appenders.urls")),
]
