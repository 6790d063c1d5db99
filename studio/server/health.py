"""/healthz, for a load balancer or a container's check."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from studio import outages
from studio.runs.driving.heartbeats import live_workers


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    if cause := outages.current():
        return JsonResponse({"detail": f"{cause} Runs are on hold."}, status=503)
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
        workers = {"workers": live_workers()} if settings.RUNNER == "workers" else {}
    except Error as error:
        return JsonResponse({"detail": outages.cause(error)}, status=503)
    return JsonResponse({"status": "ok", **workers})
