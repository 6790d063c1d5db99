"""An operator's pages for other people's accounts."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from studio.accounts.authentication import SignedInRequest, require_operator
from studio.accounts.forms import AccessForm, NewPasswordForm, NewUserForm
from studio.accounts.links import sign_in_link, usable_links
from studio.accounts.models import User
from studio.accounts.propagation import wait_for_running_runs
from studio.accounts.users import ensure_active_user, save_access, save_password
from studio.refusals import Conflict


@require_http_methods(["GET", "HEAD", "POST"])
def index(request: SignedInRequest) -> HttpResponse:
    require_operator(request.user)
    form = NewUserForm(request.POST or None)
    if not form.is_valid():
        return render(request, "accounts/users.html", {"form": form, "accounts": User.objects.order_by("username")})
    account = ensure_active_user(form.cleaned_data["username"], operator=form.cleaned_data["is_staff"])
    messages.success(request, f"{account} is added. Give them a sign-in link or a password.")
    return redirect("accounts:user", account.username)


@require_http_methods(["GET", "HEAD", "POST"])
def detail(request: SignedInRequest, name: str) -> HttpResponse:
    account = _account(request, name)
    if request.method != "POST":
        return _page(request, account)
    form = AccessForm(request.POST, instance=account)
    if form.is_valid():
        try:
            save_access(account)
        except Conflict as refusal:
            form.add_error(None, refusal.detail)
        else:
            wait_for_running_runs()
            messages.success(request, f"{account}’s access is saved.")
            demoted_self = account == request.user and not account.is_operator
            return redirect("accounts:settings" if demoted_self else "accounts:users")
    return _page(request, _account(request, name), access_form=form)


@require_POST
def set_password(request: SignedInRequest, name: str) -> HttpResponse:
    account = _account(request, name)
    form = NewPasswordForm(account, request.POST)
    if not form.is_valid():
        return _page(request, account, password_form=form)
    update_session_auth_hash(request, save_password(form.save(commit=False)))
    messages.success(request, f"{account}’s password is set. Their earlier sessions and links have ended.")
    return redirect("accounts:user", name)


@require_POST
@never_cache
def create_link(request: SignedInRequest, name: str) -> HttpResponse:
    account = ensure_active_user(_account(request, name).username)
    return _page(request, account, link=sign_in_link(account, request.build_absolute_uri(reverse("home"))))


@require_POST
def withdraw_link(request: SignedInRequest, name: str, link_id: int) -> HttpResponse:
    if usable_links(_account(request, name)).filter(id=link_id).delete()[0]:
        messages.success(request, "The link is withdrawn.")
    else:
        messages.info(request, "That link no longer works: it has been used or withdrawn, or has expired.")
    return redirect("accounts:user", name)


def _account(request: SignedInRequest, name: str) -> User:
    require_operator(request.user)
    return get_object_or_404(User, username=name)


def _page(request: SignedInRequest, account: User, **context: object) -> HttpResponse:
    forms = {"access_form": AccessForm(instance=account), "password_form": NewPasswordForm(account)}
    return render(
        request, "accounts/user.html", {"account": account, "links": usable_links(account), **forms, **context}
    )
