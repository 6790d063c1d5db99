"""Reads the variables that configure the studio. An empty one counts as unset, and a bad one is named."""

import re
from base64 import b64decode
from importlib.util import find_spec
from typing import Annotated, Any, Literal, TypeVar

import environ
from django.core.exceptions import ImproperlyConfigured
from pydantic import AnyHttpUrl, Field, TypeAdapter, ValidationError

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


def public_address() -> AnyHttpUrl | None:
    address: AnyHttpUrl | None = read("STUDIO_URL", AnyHttpUrl, None)
    if address is None:
        return None
    if address.query is not None or address.fragment is not None or address.username or address.password:
        raise ImproperlyConfigured(
            "STUDIO_URL must have no user, query or fragment, like https://tools.example/studio."
        )
    if not re.fullmatch(r"(/[A-Za-z0-9._~-]+)*/?", address.path or ""):
        raise ImproperlyConfigured("The path of STUDIO_URL may have only letters, digits and . _ ~ - between slashes.")
    return address


def webhook() -> tuple[str, bytes]:
    """The address and the signing key, both empty if there is no webhook."""
    url = read("STUDIO_WEBHOOK_URL", AnyHttpUrl, None)
    if url is None:
        return "", b""
    secret = read("STUDIO_WEBHOOK_SECRET", str, "").removeprefix("whsec_")
    try:
        key = b64decode(secret + "=" * (-len(secret) % 4), validate=True)
    except ValueError:
        key = b""
    if not key:
        raise ImproperlyConfigured(
            "STUDIO_WEBHOOK_URL is set, so STUDIO_WEBHOOK_SECRET must be whsec_ followed by a key in base64. "
            'To make one, run: echo "whsec_$(openssl rand -base64 32)"'
        )
    return str(url), key


def database(default: dict[str, Any]) -> dict[str, Any]:
    url = read("DATABASE_URL", str, None)
    if url is None:
        return default
    if not url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured(
            "DATABASE_URL must look like postgres://user:password@host/name. Unset it to use SQLite in STUDIO_HOME."
        )
    _require_cluster_extra("DATABASE_URL", "psycopg_pool")
    config = env.db_url_config(url)
    # Under ASGI every request has a thread, and without a pool would have a connection.
    size = read("STUDIO_DATABASE_CONNECTIONS", Annotated[int, Field(ge=4)], 10)
    pool = {"min_size": 1, "max_size": size, "timeout": 5, "reconnect_timeout": 5}
    # An unreachable server sends nothing, and TCP's defaults would wait 15 minutes for it.
    timeouts = {"connect_timeout": 5, "tcp_user_timeout": 10_000, "keepalives_idle": 5, "keepalives_interval": 2}
    return {**config, "ENGINE": "studio.postgresql", "OPTIONS": timeouts | config.get("OPTIONS", {}) | {"pool": pool}}


def runner() -> str:
    kind: str = read("STUDIO_RUNNER", Literal["embedded", "workers"], "embedded")
    if kind == "workers":
        if not read("DATABASE_URL", str, None):
            raise ImproperlyConfigured("STUDIO_RUNNER=workers needs PostgreSQL. Set DATABASE_URL as well.")
        _require_cluster_extra("STUDIO_RUNNER", "procrastinate")
    return kind


def redis_address() -> str | None:
    url: str | None = read("REDIS_URL", str, None)
    if url is None:
        return None
    if not url.startswith(("redis://", "rediss://", "unix://")):
        raise ImproperlyConfigured("REDIS_URL must look like redis://host:6379/0.")
    _require_cluster_extra("REDIS_URL", "channels_redis")
    return url


def _require_cluster_extra(name: str, module: str) -> None:
    if find_spec(module) is None:
        raise ImproperlyConfigured(
            f"{name} is set, but {module} is not installed. Install the extra ladder-studio[cluster] "
            f"(in a checkout, run `make install`), or unset {name}."
        )
