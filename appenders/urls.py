from django.urls import path

from appenders.monitoring import views

urlpatterns = [
    path("healthz", views.health, name="daytally_health"),
    path("metrics", views.metrics, name="daytally_metrics"),
]
