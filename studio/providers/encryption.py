"""Providers' keys are stored encrypted, so that a copy of the database alone reveals none of them."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def encrypt(key: str) -> str:
    return _cipher().encrypt(key.encode()).decode()


def decrypt(token: str) -> str | None:
    """None if it was encrypted under another SECRET_KEY."""
    try:
        return _cipher().decrypt(token).decode()
    except InvalidToken:
        return None


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("studio.providers", "api keys", algorithm="sha256").digest()))
