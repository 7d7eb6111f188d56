from django.urls import path

from appenders import monitoring

urlpatterns = [
    path("healthz", monitoring.health, name="daytally_health"),
    path("metrics", monitoring.metrics, name="daytally_metrics"),
]
