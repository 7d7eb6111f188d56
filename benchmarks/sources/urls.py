"""The standalone URLs, with the view that /collect is measured against."""

from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.urls import include, path
from django.views.decorators.csrf import csrf_exempt


@csrf_exempt
def one_insert(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO user_action_history (action_type) VALUES (%s)", ["PAGE_VIEW"])
    return HttpResponse(status=204)


urlpatterns = [path("empty", one_insert), path("", include("config.urls"))]
