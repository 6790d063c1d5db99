"""What holds for every route, shown on /api/keys."""

import json

import pytest
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from studio.refusals import Invalid
from studio.web.inputs import read_json


def test_an_anonymous_caller_is_told_how_to_authenticate(db):
    refused = Client(enforce_csrf_checks=True).post("/api/keys", {}, content_type="application/json")
    assert refused.status_code == 401
    assert "Authorization: Bearer KEY" in refused.json()["detail"]


def test_a_session_needs_its_csrf_token_and_origin(pages_as, owner):
    browser = pages_as(owner, enforce_csrf_checks=True)
    browser.get("/settings/keys")
    token = {"X-CSRFToken": browser.cookies["csrftoken"].value}

    def status(headers):
        return browser.post("/api/keys", {}, content_type="application/json", headers=headers).status_code

    assert status({}) == 403
    assert status(token | {"Origin": "http://elsewhere.invalid"}) == 403
    assert status(token) == 201


def test_a_bad_key_does_not_fall_back_on_the_session(pages_as, owner):
    assert pages_as(owner).get("/api/keys", headers={"Authorization": "Bearer wrong"}).status_code == 401


def test_a_key_wins_over_the_session(api_as, owner, other_user):
    api = api_as(owner)
    api.force_login(other_user)
    api.post("/api/keys", {"name": "mine"})
    assert owner.api_keys.filter(name="mine").exists()


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        (b'{"name": 1}', '"name" should be a valid string.'),
        (b"", "The body is required."),
        (b"[]", "The body should be a JSON object."),
        (b'{"name": ', "not valid JSON in UTF-8: EOF while parsing a value at line 1 column 9."),
        (b'{"name": NaN}', "not valid JSON"),
        (b'{"name": "\xff"}', "not valid JSON in UTF-8"),
        (rb'{"name": "\ud800"}', "not valid JSON in UTF-8"),
        (rb'{"name": "a\u0000"}', "NUL character"),
        (b"[" * 1000, "recursion limit"),
    ],
    ids=range(9),
)
def test_a_bad_body_gets_one_sentence(api_as, owner, body, detail):
    refused = api_as(owner).post("/api/keys", body)
    assert refused.status_code == 422
    assert detail in refused.json()["detail"]


def test_a_body_is_read_as_json_whatever_its_content_type(api_as, owner):
    api = api_as(owner)
    assert api.post("/api/keys", "{}", content_type="application/x-www-form-urlencoded").status_code == 201
    assert api.post("/api/keys", "--x--", content_type="multipart/form-data; boundary=x").status_code == 422


def test_a_bad_path_parameter_is_named(api_as, owner):
    assert api_as(owner).delete("/api/keys/x").json()["detail"].startswith('"key_id" should be a valid integer')


def test_a_body_saved_with_a_byte_order_mark_is_read(api_as, owner):
    assert api_as(owner).post("/api/keys", '{"name": "né"}'.encode("utf-8-sig")).json()["name"] == "né"


@given(st.lists(st.sampled_from(["\\", "\0", "u0000", "😀", '"'])).map("".join))
def test_exactly_the_texts_that_hold_nul_are_refused(text):
    body = json.dumps(text).encode()
    if "\0" in text:
        with pytest.raises(Invalid):
            read_json(body)
    else:
        assert read_json(body) == text


@pytest.mark.parametrize("path", ["/api", "/api/", "/api/nothing", "/api/keys/"])
def test_an_unknown_path_is_a_json_404(api_as, owner, path):
    missing = api_as(owner).get(path)
    assert missing.status_code == 404
    assert missing.json()["detail"]


def test_a_wrong_method_names_the_right_ones(api_as, owner):
    refused = api_as(owner).put("/api/keys", {})
    assert refused.status_code == 405
    assert "GET" in refused.json()["detail"]


def test_the_schema_needs_no_key(client):
    assert "/api/keys" in client.get("/api/openapi.json").json()["paths"]
