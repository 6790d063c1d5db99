from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed, HttpResponseRedirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh

from studio.refusals import Invalid, Refusal
from studio.web.errors import is_api, is_form_script, refuse_ended_session, show_refusal
from studio.web.inputs import NUL_MESSAGE

POLICY = (
    "default-src 'self'; img-src 'self' data:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


class ContentSecurityPolicy(MiddlewareMixin):
    """No inline script or style, and nothing from another site: a model's text cannot run code or leak data."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        response.headers.setdefault("Content-Security-Policy", POLICY)
        response.headers.setdefault("Permissions-Policy", "camera=(), geolocation=(), microphone=()")
        return response


class SignInRequired(LoginRequiredMiddleware):
    def process_view(self, request: HttpRequest, view_func: Callable[..., Any], *arguments: Any) -> Any:
        if getattr(view_func, "login_required", True) and (refused := refuse_ended_session(request)):
            return refused
        return super().process_view(request, view_func, *arguments)

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        # Or Back would show a page as it once was, even after its user has signed out.
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        if request.resolver_match and request.resolver_match.namespace == "api":
            return None  # The API takes keys as well, and answers 401 itself.
        # htmx would follow the redirect and put the sign-in page inside the page that asked.
        if "HX-Request" in request.headers:
            return HttpResponseClientRefresh()
        if request.method == "POST":  # Return to the form's page, since its address may take nothing but POST.
            return redirect_to_login(request.headers.get("Referer", reverse(settings.LOGIN_REDIRECT_URL)))
        return super().handle_no_permission(request, view_func)


class RefusalPages(MiddlewareMixin):
    """Shows a view's refusal, a wrong method or a form that holds NUL as a page that says so.

    It also keeps a redirect from the script that sent a form: `fetch` would follow it, and use up the next page's
    messages. The script opens the `Location` itself.
    """

    def process_view(self, request: HttpRequest, *view: object) -> HttpResponse | None:
        if not is_api(request) and any("\0" in value for _, values in request.POST.lists() for value in values):
            return show_refusal(request, Invalid(NUL_MESSAGE))
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        if isinstance(response, HttpResponseRedirect) and is_form_script(request):
            response.status_code = 200
        if not isinstance(response, HttpResponseNotAllowed):
            return response
        shown = show_refusal(request, Refusal(f"This URL accepts {response['Allow']}, not {request.method}."))
        shown.status_code, shown["Allow"] = response.status_code, response["Allow"]
        return shown

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return show_refusal(request, exception) if isinstance(exception, Refusal) else None
