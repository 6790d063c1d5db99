from decimal import Decimal

import pytest
from django.contrib.auth import get_user

from studio.accounts import users
from studio.accounts.links import sign_in_link
from studio.accounts.models import User
from studio.refusals import Conflict, Invalid
from tests.support.settings_pages import as_shown

NEW_PASSWORD = {"new_password1": "battery staple", "new_password2": "battery staple"}


@pytest.mark.parametrize("name", ["", "local", "LOCAL", "a/b", "a@b", "..", "-x", "a b", "a\n", "é", "x" * 41])
def test_a_name_must_be_safe_in_ids_and_urls(db, name):
    with pytest.raises(Invalid):
        users.ensure_active_user(name)


def test_the_owner_is_an_operator_however_it_is_first_named(db):
    assert users.ensure_active_user("Owner").is_operator
    assert users.owner() == User.objects.get()
    assert not users.owner().has_usable_password()


def test_ensure_active_user_promotes_but_never_demotes(owner):
    assert users.ensure_active_user("alice", operator=True).is_operator
    assert users.ensure_active_user("alice").is_operator


def test_ensure_active_user_refuses_a_deactivated_user(owner):
    User.objects.update(is_active=False)
    with pytest.raises(Conflict, match="deactivated"):
        users.ensure_active_user("alice")


@pytest.mark.parametrize("page", ["", "/alice", "/alice/password", "/alice/link", "/nobody"])
def test_only_an_operator_reaches_the_user_pages(pages_as, client, owner, other_user, page):
    for user in (owner, other_user):
        assert pages_as(user).post(f"/settings/users{page}", {"is_staff": "on", "is_active": "on"}).status_code == 403
    assert client.post(f"/settings/users{page}").url.startswith("/signin")
    assert not User.objects.filter(is_staff=True).exists()


def test_an_operator_adds_a_user_once(pages_as, operator):
    pages = pages_as(operator)
    assert pages.post("/settings/users", {"username": " Carol"}).url == "/settings/users/carol"
    assert not User.objects.get(username="carol").is_operator
    assert "already a user with that name" in pages.post("/settings/users", {"username": "CAROL"}).text
    assert "stands for the caller" in pages.post("/settings/users", {"username": "local"}).text


def test_an_operator_sets_and_lifts_a_spend_limit(pages_as, operator, owner):
    def limit(amount):
        pages_as(operator).post("/settings/users/alice", {"is_active": "on", "daily_spend_limit": amount})
        return User.objects.get(username="alice").daily_spend_limit

    assert [limit(amount) for amount in ("2.5", "-1", "NaN", "0", "")] == [*[Decimal("2.5")] * 3, 0, None]


def test_a_deactivated_user_loses_pages_and_keys(pages_as, api_as, operator, owner):
    pages, api = pages_as(owner), api_as(owner)
    pages_as(operator).post("/settings/users/alice", {})
    assert pages.get("/settings/keys").url.startswith("/signin")
    assert api.get("/api/keys").status_code == 401


@pytest.mark.parametrize("kept", ["is_active", "is_staff"])
def test_the_last_operator_cannot_lock_everyone_out(pages_as, operator, kept):
    assert "is the only operator" in pages_as(operator).post("/settings/users/olga", {kept: "on"}).text
    assert User.objects.get(is_active=True, is_staff=True) == operator


def test_an_operator_steps_down_once_there_is_another(pages_as, operator, owner):
    pages = pages_as(operator)
    pages.post("/settings/users/alice", {"is_active": "on", "is_staff": "on"})
    assert pages.post("/settings/users/olga", {"is_active": "on"}, follow=True).status_code == 200
    assert User.objects.get(is_staff=True) == owner


def test_an_operator_gives_a_user_a_password_or_a_link(pages_as, client, operator, owner):
    pages = pages_as(operator)
    pages.post("/settings/users/alice/password", {"new_password1": "battery staple", "new_password2": "battery staple"})
    assert User.objects.get(username="alice").check_password("battery staple")

    client.get(pages.post("/settings/users/alice/link").context["link"])
    assert (get_user(client), get_user(pages)) == (owner, operator)


@pytest.mark.parametrize("change", ["reactivation", "operator's password", "own password"])
def test_old_links_and_sessions_end(pages_as, client, operator, owner, change):
    session, link = pages_as(owner), sign_in_link(owner, "")
    if change == "reactivation":
        for access in ({}, {"is_active": "on"}):
            pages_as(operator).post("/settings/users/alice", access)
    elif change == "own password":
        pages_as(owner).post("/settings/password", NEW_PASSWORD)
    else:
        pages_as(operator).post("/settings/users/alice/password", NEW_PASSWORD)
    assert client.get(link).url == "/signin"
    assert session.get("/settings/keys").status_code == 302
    client.get(sign_in_link(owner, ""))
    assert get_user(client) == owner


def test_a_link_is_withdrawn_and_the_others_still_work(pages_as, client, operator, owner):
    pages, kept, withdrawn = pages_as(operator), sign_in_link(owner, ""), sign_in_link(owner, "")
    path = f"/settings/users/alice/links/{pages.get('/settings/users/alice').context['links'][0].pk}/withdraw"
    assert "The link is withdrawn" in pages.post(path, follow=True).text
    assert "no longer works" in pages.post(path, follow=True).text
    assert (client.get(withdrawn).url, client.get(kept).url == "/signin") == ("/signin", False)


def test_a_stale_access_form_saves_only_what_was_changed_in_it(pages_as, operator, owner):
    pages, path = pages_as(operator), "/settings/users/alice"
    stale = as_shown(pages.get(path).context["access_form"])
    pages.post(path, {"daily_spend_limit": "2"})
    pages.post(path, stale | {"is_staff": "on"})
    assert User.objects.filter(username="alice", is_active=False, is_staff=True, daily_spend_limit=2).exists()

    refused = pages.post(path, stale | {"daily_spend_limit": "9"})
    assert "it is now &quot;2&quot;" in refused.text
    pages.post(path, refused.context["access_form"].data)
    assert User.objects.filter(username="alice", is_active=False, daily_spend_limit=9).exists()
