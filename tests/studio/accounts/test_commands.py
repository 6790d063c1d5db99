from io import StringIO

import pytest
from django.contrib.auth import get_user
from django.core.management import call_command

from studio.accounts.credentials import from_bearer

pytestmark = pytest.mark.django_db


def output_of(*words):
    call_command(*words, stdout=(stdout := StringIO()))
    return stdout.getvalue()


def test_a_key_is_created_listed_and_revoked():
    (secret,) = output_of("apikey", "create", "carol", "--operator", "--name", "CI").splitlines()
    credential = from_bearer(f"Bearer {secret}")
    assert (credential.user.username, credential.user.is_operator) == ("carol", True)

    key_id, *_, name = output_of("apikey", "list", "carol").split()
    assert name == "CI"
    output_of("apikey", "revoke", "carol", key_id)
    assert not credential.is_valid()


def test_signin_prints_a_link_for_a_new_user(client):
    link = output_of("signin", "carol", "--port", "8123").strip()
    assert link.startswith("http://127.0.0.1:8123/signin/")
    client.get(link)
    assert get_user(client).username == "carol"


@pytest.mark.parametrize(
    ("words", "message"),
    [(("apikey", "list", "nobody"), 'no user named "nobody"'), (("signin", "a/b"), "cannot be a user's name")],
)
def test_a_refusal_is_a_message_and_exit_code_2(capsys, words, message):
    with pytest.raises(SystemExit, match="2"):
        call_command(*words)
    printed = capsys.readouterr()
    assert message in printed.err
    assert printed.out == ""
