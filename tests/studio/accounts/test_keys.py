import pytest

from studio.accounts.credentials import from_bearer
from studio.accounts.keys import create_key
from studio.accounts.models import ApiKey


def test_a_key_is_shown_once_and_never_stored(api_as, owner):
    api = api_as(owner)
    made = api.post("/api/keys", {"name": "CI"})
    secret = made.json()["key"]
    assert made.status_code == 201
    assert from_bearer(f"Bearer {secret}").user == owner

    listed = api.get("/api/keys")
    assert listed.json()["keys"][0].keys() == {"id", "name", "prefix", "createdAt", "lastUsedAt"}
    assert secret not in listed.text
    assert secret not in str(list(ApiKey.objects.values()))


def test_a_key_says_when_it_was_last_used(api_as, owner):
    create_key(owner, "idle")
    in_use, idle = api_as(owner).get("/api/keys").json()["keys"]
    assert in_use["lastUsedAt"]
    assert idle["lastUsedAt"] is None


def test_a_revoked_key_is_refused(api_as, owner):
    api = api_as(owner)
    assert api.delete(f"/api/keys/{owner.api_keys.get().pk}").status_code == 204
    refused = api.get("/api/keys")
    assert refused.status_code == 401
    assert "revoked" in refused.json()["detail"]


def test_keys_are_their_owners_alone(api_as, pages_as, client, owner, other_user, operator):
    key, _ = create_key(owner, "private")
    for outsider in (other_user, operator):
        assert "private" not in api_as(outsider).get("/api/keys").text
        assert "private" not in pages_as(outsider).get("/settings/keys").text
        assert api_as(outsider).delete(f"/api/keys/{key.pk}").status_code == 404
        assert pages_as(outsider).post(f"/settings/keys/{key.pk}/revoke").status_code == 404
    assert client.delete(f"/api/keys/{key.pk}").status_code == 401
    assert owner.api_keys.get() == key


@pytest.mark.parametrize("name", ["x" * 81, "two\nlines", "\x1b[2J"])
def test_a_name_is_one_short_line(api_as, owner, name):
    refused = api_as(owner).post("/api/keys", {"name": name})
    assert refused.status_code == 422
    assert "one line of at most 80" in refused.json()["detail"]


def test_the_page_shows_a_new_key_once_and_its_name_as_text(pages_as, owner):
    pages = pages_as(owner)
    made = pages.post("/settings/keys", {"name": "<b>CI</b>"})
    assert made.context["secret"] in made.text
    assert "no-store" in made["Cache-Control"]

    later = pages.get("/settings/keys").text
    assert made.context["secret"] not in later
    assert "&lt;b&gt;CI" in later
    assert "<b>CI" not in later
