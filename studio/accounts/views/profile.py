"""The settings that every user has."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from studio.accounts.authentication import SignedInRequest
from studio.accounts.forms import ChangePasswordForm, KeyForm, NewPasswordForm
from studio.accounts.keys import create_key, revoke_key
from studio.accounts.users import save_password
from studio.accounts.views.signin import CAME_BY_LINK


@require_safe
def index(request: SignedInRequest) -> HttpResponse:
    return redirect("providers:list" if request.user.is_operator else "accounts:keys")


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def keys(request: SignedInRequest) -> HttpResponse:
    form, secret = KeyForm(request.POST or None), None
    if form.is_valid():
        # Shown only in this response. A redirect would have to keep it in a cookie or the session.
        _, secret = create_key(request.user, form.cleaned_data["name"])
        form = KeyForm()
    return render(request, "accounts/keys.html", {"form": form, "secret": secret, "keys": request.user.api_keys.all()})


@require_POST
def revoke(request: SignedInRequest, key_id: int) -> HttpResponse:
    revoke_key(request.user, key_id)
    messages.success(request, "The key is revoked.")
    return redirect("accounts:keys")


@require_http_methods(["GET", "HEAD", "POST"])
def password(request: SignedInRequest) -> HttpResponse:
    # A sign-in link is also how a lost password is replaced.
    knows_password = request.user.has_usable_password() and not request.session.get(CAME_BY_LINK)
    form = (ChangePasswordForm if knows_password else NewPasswordForm)(request.user, request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form})
    update_session_auth_hash(request, save_password(form.save(commit=False)))
    request.session.pop(CAME_BY_LINK, None)
    messages.success(request, "Your password is set, and your other browsers are signed out.")
    return redirect("accounts:password")
