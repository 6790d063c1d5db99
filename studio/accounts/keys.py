"""API keys. Revoking a key deletes it."""

import secrets

from studio.accounts.models import ApiKey, User, digest
from studio.refusals import Invalid, NotFound

NAME_LIMIT = 80


def create_key(user: User, name: str = "") -> tuple[ApiKey, str]:
    """The key's record and its secret, which can never be read again."""
    if len(name) > NAME_LIMIT or not name.isprintable():
        raise Invalid(f"A key's name is one line of at most {NAME_LIMIT} characters.")
    secret = f"lsk_{secrets.token_hex(24)}"
    return user.api_keys.create(name=name.strip(), prefix=secret[:10], digest=digest(secret)), secret


def revoke_key(user: User, key_id: int) -> None:
    deleted, _ = user.api_keys.filter(pk=key_id).delete()
    if not deleted:
        raise NotFound(f"{user} has no API key with the id {key_id}. It may be revoked already.")
