from channels.db import database_sync_to_async
from django.conf import settings
from django.http import parse_cookie

from studio.accounts.credentials import Credential, from_bearer, from_session
from studio.web.protocol import Application, Receive, Scope, Send, header


def with_credential(inner: Application) -> Application:
    """Gives a websocket `scope["credential"]`, which is None for an anonymous caller."""

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        await inner(scope | {"credential": await database_sync_to_async(_credential)(scope)}, receive, send)

    return application


def _credential(scope: Scope) -> Credential | None:
    authorization = header(scope, "authorization")
    if authorization.lower().startswith("bearer"):
        return from_bearer(authorization)
    # A browser sends its cookies with any site's websocket, even that of a page on another port of this host.
    if header(scope, "origin") in _own_origins(header(scope, "host")):
        return from_session(parse_cookie(header(scope, "cookie")).get(settings.SESSION_COOKIE_NAME))
    return None


def _own_origins(host: str) -> list[str]:
    return [f"{'https' if settings.SESSION_COOKIE_SECURE else 'http'}://{host}", *settings.CSRF_TRUSTED_ORIGINS]
