"""Serves the studio under the path of STUDIO_URL, which the proxy passes on unchanged."""

from typing import Any

from django.conf import settings
from django.urls import get_script_prefix, reverse

from studio.web.protocol import Application, Receive, Scope, Send, header


def under_prefix(inner: Application) -> Application:
    """Sets the ASGI root path, which Channels and Django leave out when they match a route."""
    prefix = settings.PATH_PREFIX

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith(f"{prefix}/"):
            await inner(scope | {"root_path": prefix, "headers": _own_cookies_last(scope)}, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        elif scope["path"] == prefix:
            query = scope["query_string"]
            await _respond(send, 307, "", (b"location", f"{prefix}/".encode() + (b"?" + query if query else b"")))
        else:
            await _respond(send, 404, f"There is nothing at this address. The studio is at {settings.STUDIO_URL}/\n")

    return application if prefix else inner


def route_path(view: str, **options: Any) -> str:
    """Like `reverse`, but without the prefix, which Django knows in a request and not in a background thread."""
    return "/" + reverse(view, **options).removeprefix(get_script_prefix())


def public_url(view: str, **options: Any) -> str:
    """A whole address, for a link that is printed or sent. It needs no request."""
    return settings.LINK_BASE + route_path(view, **options)


def _own_cookies_last(scope: Scope) -> list[tuple[bytes, bytes]]:
    """Another site on the host may use the same names. Browsers put the longest path first; Django keeps the last."""
    cookies = "; ".join(reversed(header(scope, "cookie").split("; ")))
    return [*(each for each in scope["headers"] if each[0] != b"cookie"), (b"cookie", cookies.encode("latin-1"))]


async def _respond(send: Send, status: int, text: str, *headers: tuple[bytes, bytes]) -> None:
    plain = (b"content-type", b"text/plain; charset=utf-8")
    await send({"type": "http.response.start", "status": status, "headers": [plain, *headers]})
    await send({"type": "http.response.body", "body": text.encode()})
