"""A caller's API key or session. Streams outlive authentication, so they keep the credential and recheck it."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest
from django.utils import timezone

from studio import outages, sql
from studio.accounts.models import ApiKey, User, digest

# Recording every use would make each read a write.
LAST_USED_PRECISION = timedelta(minutes=1)


@dataclass(frozen=True)
class Credential:
    """`is_valid()` reads the database: false once the key is revoked, the session ended or the user deactivated."""

    user: User
    is_valid: Callable[[], bool]


def from_bearer(header_value: str | None) -> Credential | None:
    """The credential in an `Authorization` header."""
    scheme, _, secret = (header_value or "").strip().partition(" ")
    if scheme.lower() != "bearer":
        return None
    hashed = digest(secret.strip())
    if (found := _active_key(hashed)) is None:
        return None
    key, user = found
    now = timezone.now()
    if key.last_used_at is None or now - key.last_used_at > LAST_USED_PRECISION:
        with outages.suppressed():  # A full disk should not stop anyone reading.
            ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
    return Credential(user, lambda: _active_key(hashed) is not None)


def from_session(session_key: str | None) -> Credential | None:
    """The credential in a session cookie."""
    user = _signed_in(session_key)
    return Credential(user, lambda: _signed_in(session_key) == user) if user else None


def _active_key(hashed: str) -> tuple[ApiKey, User] | None:
    for key in sql.objects(ApiKey, "digest = %s", hashed):
        for user in sql.objects(User, "id = %s AND is_active", key.user_id):
            return key, user
    return None


def _signed_in(session_key: str | None) -> User | None:
    request = HttpRequest()
    request.session = SessionStore(session_key)
    user = get_user(request)
    return user if isinstance(user, User) else None
