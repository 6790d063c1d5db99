"""Reads the variables that configure the studio. An empty one counts as unset, and a bad one is named."""

from typing import Any, TypeVar

import environ
from django.core.exceptions import ImproperlyConfigured
from pydantic import TypeAdapter, ValidationError

Default = TypeVar("Default")

env = environ.Env()


def read(name: str, kind: Any, default: Default) -> Any | Default:
    """The variable as a `kind`, which is any type that pydantic can check."""
    text = env.ENVIRON.get(name, "").strip()
    if not text:
        return default
    try:
        return TypeAdapter(kind).validate_python(text)
    except ValidationError as error:
        # The value is left out: an address may hold a password.
        raise ImproperlyConfigured(f"{name} is not valid. {error.errors()[0]['msg']}.") from None


def database(default: dict[str, Any]) -> dict[str, Any]:
    url = read("DATABASE_URL", str, None)
    if url is None:
        return default
    if not url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured(
            "DATABASE_URL must look like postgres://user:password@host/name. Unset it to use SQLite in STUDIO_HOME."
        )
    return {**env.db_url_config(url), "CONN_HEALTH_CHECKS": True}
