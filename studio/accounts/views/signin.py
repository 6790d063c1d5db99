from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from studio.accounts import links
from studio.accounts.forms import SignInForm

CAME_BY_LINK = "came_by_link"

with_password = LoginView.as_view(template_name="accounts/signin.html", authentication_form=SignInForm)


@login_not_required
@never_cache
@require_safe
def with_link(request: HttpRequest, token: str) -> HttpResponse:
    if request.method == "HEAD":  # Chat and mail programs fetch a link preview before the user opens it.
        return HttpResponse()
    if user := links.redeem(token):
        login(request, user)
        request.session[CAME_BY_LINK] = True
    elif not request.user.is_authenticated:
        messages.error(request, "That link has been used or has expired. Get a new one, or use your password.")
        return redirect("accounts:signin")
    else:
        messages.info(request, f"That link has been used or has expired. You are still signed in as {request.user}.")
    return redirect(settings.LOGIN_REDIRECT_URL)
