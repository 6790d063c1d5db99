from datetime import timedelta

import pytest
from django.contrib.auth import get_user
from django.test import Client
from django.utils import timezone

from studio.accounts import throttle
from studio.accounts.links import sign_in_link
from studio.accounts.models import SignInAttempt, SignInLink

PASSWORD = "correct horse"


@pytest.fixture(autouse=True)
def _password(owner):
    owner.set_password(PASSWORD)
    owner.save()


def sign_in(name="alice", password=PASSWORD, to="", **request):
    client = Client()
    return client.post("/signin", {"username": name, "password": password, "next": to}, **request), get_user(client)


def test_an_anonymous_user_is_sent_to_sign_in_and_back(client, owner):
    assert client.get("/settings/keys").url == "/signin?next=/settings/keys"
    response, user = sign_in(to="/settings/keys")
    assert (response.url, user) == ("/settings/keys", owner)


def test_a_form_sent_after_signing_out_returns_to_its_page(client):
    sent = client.post("/settings/keys/1/revoke", headers={"Referer": "http://testserver/settings/keys"})
    assert sent.url == "/signin?next=http%3A//testserver/settings/keys"
    assert client.post("/settings/keys/1/revoke").url == "/signin?next=/ladders"


@pytest.mark.parametrize("headers", [{"X-Studio-User": "1"}, {"X-CSRFToken": "old"}])
def test_a_signed_out_page_is_not_asked_for_an_api_key(client, headers):
    answer = client.get("/api/keys", headers=headers)
    assert (answer.status_code, answer.json()["detail"].startswith("You are signed out. Sign in")) == (401, True)


def test_sign_in_never_leads_to_another_site():
    assert sign_in(to="https://elsewhere.invalid/")[0].url == "/ladders"


def test_htmx_reloads_the_page_instead_of_showing_sign_in_inside_it(client):
    assert client.get("/settings/keys", headers={"HX-Request": "true"})["HX-Refresh"] == "true"


def test_a_name_is_read_as_a_phone_types_it(owner):
    assert sign_in("Alice ")[1] == owner


def test_a_wrong_password_and_a_wrong_name_look_alike():
    for response, user in (sign_in(password="wrong"), sign_in("nobody")):
        assert "That name and password do not match." in response.text
        assert not user.is_authenticated


def test_guessing_at_one_user_is_stopped_for_a_while(owner):
    for number in range(throttle.MAX_ATTEMPTS_PER_USER):
        sign_in(password="wrong", REMOTE_ADDR=f"127.0.1.{number}")
    response, user = sign_in()
    assert response.status_code == 429
    assert "Wait 15 minutes" in response.text
    assert not user.is_authenticated

    SignInAttempt.objects.update(made_at=timezone.now() - timedelta(minutes=16))
    assert sign_in()[1] == owner


def test_guessing_from_one_address_is_stopped_whatever_it_claims_to_be(owner):
    for number in range(throttle.MAX_ATTEMPTS_PER_ADDRESS):
        sign_in(f"user{number}", headers={"X-Forwarded-For": f"127.0.1.{number}"})
    assert sign_in()[0].status_code == 429
    assert sign_in(REMOTE_ADDR="127.0.0.2")[1] == owner


def test_behind_a_proxy_its_callers_are_counted_apart(owner, settings):
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    for number in range(throttle.MAX_ATTEMPTS_PER_ADDRESS):
        sign_in(f"user{number}", headers={"X-Forwarded-For": f"127.0.1.{number}, 127.0.0.2"})
    assert sign_in(headers={"X-Forwarded-For": "127.0.0.2"})[0].status_code == 429
    assert sign_in(headers={"X-Forwarded-For": "127.0.0.3"})[1] == owner


def test_signing_in_often_is_not_guessing(owner):
    assert all(sign_in()[1] == owner for _ in range(throttle.MAX_ATTEMPTS_PER_USER + 1))


def test_a_link_signs_in_once(client, owner):
    link = sign_in_link(owner, "http://testserver/")
    assert client.get(link).url == "/ladders"
    assert get_user(client) == owner

    latecomer = Client()
    assert "has been used or has expired" in latecomer.get(link, follow=True).text
    assert not get_user(latecomer).is_authenticated


def test_a_preview_does_not_use_a_link_up(client, owner):
    link = sign_in_link(owner, "")
    assert client.head(link).status_code == 200
    assert not get_user(client).is_authenticated
    client.get(link)
    assert get_user(client) == owner


def test_an_expired_link_signs_no_one_in(client, owner):
    link = sign_in_link(owner, "")
    SignInLink.objects.update(expires_at=timezone.now())
    assert client.get(link).url == "/signin"
    assert not get_user(client).is_authenticated


def test_a_deactivated_user_cannot_sign_in(client, owner):
    link = sign_in_link(owner, "")
    owner.is_active = False
    owner.save()
    assert client.get(link).url == "/signin"
    assert not sign_in()[1].is_authenticated


def test_a_link_is_at_the_public_address(owner, settings):
    settings.STUDIO_URL = "https://studio.example"
    assert sign_in_link(owner, "http://127.0.0.1:8000").startswith("https://studio.example/signin/")


def test_signing_out_takes_a_post(pages_as, owner):
    client = pages_as(owner)
    assert client.get("/signout").status_code == 405
    assert client.post("/signout").url == "/signin"
    assert not get_user(client).is_authenticated


def test_changing_a_password_takes_the_old_one_and_signs_other_browsers_out(pages_as, owner):
    here, elsewhere = pages_as(owner), pages_as(owner)
    new = {"new_password1": "battery staple", "new_password2": "battery staple"}
    assert "not your current password" in here.post("/settings/password", new | {"current_password": "wrong"}).text

    here.post("/settings/password", new | {"current_password": PASSWORD})
    assert sign_in(password="battery staple")[1] == owner
    assert get_user(here) == owner
    assert not get_user(elsewhere).is_authenticated


def test_a_link_replaces_a_lost_password(client, owner):
    client.get(sign_in_link(owner, ""))
    assert "too short" in client.post("/settings/password", {"new_password1": "x", "new_password2": "x"}).text
    client.post("/settings/password", {"new_password1": "battery staple", "new_password2": "battery staple"})
    assert sign_in(password="battery staple")[1] == owner
    assert "Current password" in client.get("/settings/password").text
