import sqlite3

import pytest
from django.db import OperationalError, connection


def lost_database(*query):
    from_sqlite = sqlite3.OperationalError("The database has gone.")
    from_sqlite.sqlite_errorcode = sqlite3.SQLITE_CANTOPEN
    raise OperationalError(*from_sqlite.args) from from_sqlite


def test_the_front_page_is_the_ladders(pages_as, owner):
    assert pages_as(owner).get("/").url == "/ladders"


@pytest.mark.parametrize("path", ["/ladders", "/api/runs"])
def test_the_browser_may_not_keep_an_answer_to_show_on_back(pages_as, owner, path):
    assert pages_as(owner).get(path)["Cache-Control"] == "no-store"


def test_health_needs_no_key_but_does_need_the_database(client, db):
    assert client.get("/healthz").json() == {"status": "ok"}
    with connection.execute_wrapper(lost_database):
        assert client.get("/healthz").status_code == 503


def test_the_error_page_does_without_the_database(pages_as, owner):
    pages = pages_as(owner, raise_request_exception=False)
    with connection.execute_wrapper(lost_database):
        page, answer = pages.get("/settings/keys"), pages.get("/api/keys")
    assert (page.status_code, answer.status_code) == (503, 503)
    assert "<h1>Something went wrong" in page.text
    assert "The database is not answering." in answer.json()["detail"]


@pytest.mark.parametrize(
    ("path", "status", "heading"), [("/nothing", 404, "Not found"), ("/settings/users", 403, "Not allowed")]
)
def test_a_refusal_is_a_page_or_for_htmx_a_sentence(pages_as, owner, path, status, heading):
    page = pages_as(owner).get(path)
    assert page.status_code == status
    assert f"<h1>{heading}</h1>" in page.text
    assert pages_as(owner).get(path, headers={"HX-Request": "true"}).json()["detail"] == page.context["detail"]


def test_a_form_needs_its_csrf_token(pages_as, owner):
    refused = pages_as(owner, enforce_csrf_checks=True).post("/settings/keys", {"name": "x"})
    assert refused.status_code == 403
    assert "reload the page" in refused.text
    assert not owner.api_keys.exists()


def test_a_form_may_not_hold_nul(pages_as, owner):
    assert pages_as(owner).post("/settings/keys", {"name": "a\0"}).status_code == 422


def test_pages_allow_nothing_inline_or_from_outside(client):
    page = client.get("/signin")
    assert page["Content-Security-Policy"].startswith("default-src 'self';")
    assert "unsafe" not in page["Content-Security-Policy"]
    assert (page["X-Content-Type-Options"], page["Referrer-Policy"]) == ("nosniff", "same-origin")
