"""/healthz, for a load balancer or a container's check."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from studio import outages
from studio.runs.driving.heartbeats import live_workers

NO_WORKER = "No worker is live, so runs cannot start. They wait in the queue until `ladder-studio worker` is running."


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
        if cause := outages.cause(error):
            return JsonResponse({"detail": cause}, status=503)
        raise
    if workers.get("workers") == 0:
        # Not 503: a load balancer would drop every server at once, though they can still show runs and queue more.
        return JsonResponse({"status": "degraded", "detail": NO_WORKER, **workers})
    return JsonResponse({"status": "ok", **workers})
