"""Error responses: JSON under /api and for a page's scripts, and otherwise a page."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse

from studio import outages
from studio.refusals import Forbidden, NotFound, Refusal

HEADINGS = {403: "Not allowed", 404: "Not found", 409: "Conflict", 413: "Too large", 429: "Limit reached"}
SERVER_ERROR = "Internal error. Try again; if it persists, the server's log has the details."
SIGNED_OUT = "You are signed out. Sign in again in another tab, then try again here."


def show_refusal(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if _wants_json(request):
        return JsonResponse({"detail": refusal.detail}, status=refusal.status)
    context = {"heading": HEADINGS.get(refusal.status, "Invalid request"), "detail": refusal.detail}
    return render(request, "error.html", context, status=refusal.status)


def refuse_ended_session(request: HttpRequest) -> HttpResponse | None:
    """A page's scripts say whose page it is. They may not act once that user has signed out, or as anyone else."""
    if request.headers.get("X-Studio-User", "") in ("", str(request.user.pk)):
        return None
    detail = SIGNED_OUT
    if request.user.is_authenticated:
        detail = f"You are now signed in as {request.user}, and this page is another user's. Sign in as that user."
    return JsonResponse({"detail": detail}, status=401)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return show_refusal(request, Refusal("The request is malformed, or has too many fields."))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return show_refusal(request, Forbidden("Your account may not do this. Ask an operator."))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    get_token(request)  # Sets the cookie if it was lost, so that the next try can succeed.
    advice = "Try again." if is_form_script(request) else "Go back, reload the page and try again."
    refusal = Forbidden(f"The form has expired. {advice} ({reason})")
    return refuse_ended_session(request) or show_refusal(request, refusal)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_api(request):
        docs = reverse("api:openapi-view")
        return show_refusal(request, NotFound(f"There is nothing at this address. The routes are listed at {docs}."))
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
    return is_api(request) or is_form_script(request) or "HX-Request" in request.headers


def is_form_script(request: HttpRequest) -> bool:
    """Whether static/studio/forms.js sent it."""
    return "X-Studio-Form" in request.headers


def is_api(request: HttpRequest) -> bool:
    return f"{request.path_info}/".startswith(("/api/", "/v1/"))
