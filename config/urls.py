from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("", include("dashboard.urls")),
    path("admin/", include("dashboard.pages.front_page")),
    path("admin/", admin.site.urls),
]
