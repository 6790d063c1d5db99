"""Validates the Host, URL and size of every request and websocket, whether or not Django serves it."""

import json

from django.conf import settings
from django.http.request import split_domain_port, validate_host

from studio.refusals import Invalid, Refusal, TooLarge
from studio.web.inputs import NUL_MESSAGE
from studio.web.protocol import Application, Message, Receive, Scope, Send, header


def validating_requests(inner: Application) -> Application:
    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        if refusal := _check_request(scope):
            await _send_error(scope, send, refusal)
        elif scope["type"] == "http":
            await inner(scope, _limited(scope, receive, send), send)
        else:
            await inner(scope, receive, send)

    return application


async def no_such_socket(scope: Scope, receive: Receive, send: Send) -> None:
    await send({"type": "websocket.close"})


def _check_request(scope: Scope) -> Refusal | None:
    domain, _ = split_domain_port(header(scope, "host"))
    if not validate_host(domain, settings.ALLOWED_HOSTS):
        return Refusal(f'The studio does not serve the host "{domain}". Set STUDIO_URL to the address people use.')
    if "\0" in scope["path"] or b"%00" in scope["query_string"]:
        return Invalid(NUL_MESSAGE)
    length = header(scope, "content-length")
    if length.isdecimal() and int(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
        return _too_large()
    return None


def _limited(scope: Scope, receive: Receive, send: Send) -> Receive:
    """Counts a body that did not announce its length. Past the limit, the application sees a client disconnect."""
    size = 0

    async def receive_within_limit() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return message
        await _send_error(scope, send, _too_large())
        return {"type": "http.disconnect"}

    return receive_within_limit


def _too_large() -> Refusal:
    megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
    return TooLarge(f"The request is over {megabytes} MB. A run's input may be at most 2 MB, and a ladder 1 MB.")


async def _send_error(scope: Scope, send: Send, refusal: Refusal) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
        return
    body: dict[str, object] = {"detail": refusal.detail}
    if scope["path"].startswith(f"{settings.PATH_PREFIX}/v1/"):
        body = {"error": {"message": refusal.detail, "type": "invalid_request_error", "param": None, "code": None}}
    headers = [(b"content-type", b"application/json"), (b"x-should-retry", b"false")]
    await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "http.response.body", "body": json.dumps(body).encode()})
