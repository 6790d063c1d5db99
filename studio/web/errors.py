"""Error responses: JSON under /api, a page anywhere else."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string

from studio import outages
from studio.refusals import Forbidden, NotFound, Refusal

HEADINGS = {403: "Not allowed", 404: "Not found", 409: "Conflict", 413: "Too large", 429: "Limit reached"}
SERVER_ERROR = "Internal error. Try again; if it persists, the server's log has the details."


def show_refusal(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if _wants_json(request):
        return JsonResponse({"detail": refusal.detail}, status=refusal.status)
    context = {"heading": HEADINGS.get(refusal.status, "Invalid request"), "detail": refusal.detail}
    return render(request, "error.html", context, status=refusal.status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return show_refusal(request, Refusal("The request is malformed, or has too many fields."))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return show_refusal(request, Forbidden("Your account may not do this. Ask an operator."))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return show_refusal(request, Forbidden(f"The form has expired. Go back, reload the page and try again. ({reason})"))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_api(request):
        return show_refusal(request, NotFound("There is nothing at this address. The routes are listed at /api/docs."))
    return show_refusal(request, NotFound("There is nothing at this address, or it belongs to someone else."))


def server_error(request: HttpRequest) -> HttpResponse:
    outage = outages.refusal_detail(sys.exception())
    detail, status = (outage, 503) if outage else (SERVER_ERROR, 500)
    if _wants_json(request):
        return JsonResponse({"detail": detail}, status=status)
    # Rendered without the request, because looking up its user needs a database that may be what failed.
    page = render_to_string("error.html", {"heading": "Something went wrong", "detail": detail})
    return HttpResponse(page, status=status)


def _wants_json(request: HttpRequest) -> bool:
    return is_api(request) or "HX-Request" in request.headers


def is_api(request: HttpRequest) -> bool:
    return f"{request.path}/".startswith(("/api/", "/v1/"))
