import pytest
from asgiref.sync import async_to_sync

from studio.accounts.credentials import from_bearer, from_session
from studio.accounts.keys import create_key, revoke_key
from studio.accounts.sockets import with_credential


@pytest.mark.parametrize(
    "header", [None, "", "Bearer", "Bearer ", "Bearer lsk_unknown", "Bearer ключ", "Basic {}", "{}"]
)
def test_only_a_real_key_is_a_credential(owner, header):
    _, secret = create_key(owner)
    assert from_bearer(header and header.format(secret)) is None


def test_a_key_pasted_with_spaces_still_works(owner):
    assert from_bearer(f"bearer  {create_key(owner)[1]} ").user == owner


def test_a_credential_ends_with_its_key(owner):
    key, secret = create_key(owner)
    credential = from_bearer(f"Bearer {secret}")
    assert credential.is_valid()
    revoke_key(owner, key.pk)
    assert not credential.is_valid()


def test_a_credential_ends_with_its_session(pages_as, owner):
    pages = pages_as(owner)
    credential = from_session(pages.session.session_key)
    assert credential.is_valid()
    pages.post("/signout")
    assert not credential.is_valid()


def test_all_credentials_end_when_their_user_is_deactivated(pages_as, owner):
    credentials = from_bearer(f"Bearer {create_key(owner)[1]}"), from_session(pages_as(owner).session.session_key)
    owner.is_active = False
    owner.save()
    assert [credential.is_valid() for credential in credentials] == [False, False]


def user_of_socket(**headers):
    seen = {}

    async def consumer(scope, receive, send):
        seen.update(scope)

    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    async_to_sync(with_credential(consumer))({"type": "websocket", "headers": pairs}, None, None)
    return seen["credential"] and seen["credential"].user


@pytest.mark.django_db(transaction=True)
def test_a_websocket_takes_a_session_from_its_own_origin_only(pages_as, owner):
    browser = {"host": "localhost:8000", "cookie": f"sessionid={pages_as(owner).session.session_key}"}
    assert user_of_socket(**browser, origin="http://localhost:8000") == owner
    assert user_of_socket(**browser) is None
    for origin in ("http://localhost:8001", "https://localhost:8000", "http://elsewhere.invalid", "null"):
        assert user_of_socket(**browser, origin=origin) is None


@pytest.mark.django_db(transaction=True)
def test_a_websocket_takes_a_key_from_anywhere(owner):
    assert user_of_socket(host="localhost", authorization=f"Bearer {create_key(owner)[1]}") == owner
    assert user_of_socket(host="localhost", origin="http://localhost") is None
