"""One HTTP request and its response, in plain ASGI: a Django view would hold a thread for as long as its stream."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from django.db import Error
from pydantic_core import to_json

from studio.accounts.credentials import Credential, from_bearer
from studio.gateway.errors import OpenAIError, invalid_key_error
from studio.refusals import Refusal
from studio.runs.storage.threads import in_database
from studio.web.protocol import Application, Receive, Scope, Send, header
from studio.web.trace_context import valid_traceparent

logger = logging.getLogger(__name__)


class ClientDisconnectedError(Exception):
    pass


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope, self._receive, self._send = scope, receive, send
        self.headers = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
        self._streaming = False

    @property
    def idempotency_key(self) -> str | None:
        """An empty header is a mistake to report, so it is not the same as none."""
        return header(self.scope, "idempotency-key") if b"idempotency-key" in dict(self.scope["headers"]) else None

    @property
    def traceparent(self) -> str | None:
        return valid_traceparent(header(self.scope, "traceparent"))

    async def credential(self) -> Credential:
        if credential := await in_database(from_bearer, header(self.scope, "authorization")):
            return credential
        self.headers["www-authenticate"] = "Bearer"
        raise invalid_key_error()

    async def body(self) -> bytes:
        parts = []
        while (message := await self._receive())["type"] == "http.request":
            parts.append(message.get("body", b""))
            if not message.get("more_body"):
                return b"".join(parts)
        raise ClientDisconnectedError

    async def watch_disconnect(self) -> None:
        """Wait until the client disconnects, then raise."""
        while (await self._receive())["type"] != "http.disconnect":
            pass
        raise ClientDisconnectedError

    async def send_json(self, body: object, status: int = 200) -> None:
        json = to_json(body)
        await self._start(status, {"content-type": "application/json", "content-length": str(len(json))})
        await self._send({"type": "http.response.body", "body": json})

    async def start_stream(self) -> None:
        self._streaming = True
        await self._start(200, {"content-type": "text/event-stream; charset=utf-8", "x-accel-buffering": "no"})

    async def stream(self, text: str, *, more: bool = True) -> None:
        """Waits while the client is slow to read (backpressure), except on the last write."""
        # JSON leaves these as they are, and some clients take them for line ends.
        text = text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
        await self._send({"type": "http.response.body", "body": text.encode(), "more_body": more})

    async def fail(self, error: OpenAIError) -> None:
        if self._streaming:
            await self.stream(f"data: {to_json(error.body).decode()}\n\n", more=False)
        else:
            self.headers["x-should-retry"] = "false"  # Or OpenAI's clients would run and bill the ladder three times.
            await self.send_json(error.body, error.status)

    async def _start(self, status: int, headers: dict[str, str]) -> None:
        encoded = [(name.encode(), value.encode()) for name, value in (self.headers | headers).items()]
        await self._send({"type": "http.response.start", "status": status, "headers": encoded})


def endpoint(handler: Callable[..., Awaitable[None]], method: str | None = None) -> Application:
    """An ASGI application that gives `handler` an exchange and the route's arguments, and sends its errors."""

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        exchange = Exchange(scope, receive, send)
        arguments: dict[str, Any] = scope["url_route"]["kwargs"]
        try:
            if method and scope["method"] != method:
                exchange.headers["allow"] = method
                raise OpenAIError(405, f"This URL accepts {method}, not {scope['method']}.")
            await handler(exchange, **arguments)
        except ClientDisconnectedError:
            pass
        except OpenAIError as error:
            await exchange.fail(error)
        except Refusal as refusal:
            await exchange.fail(OpenAIError.from_refusal(refusal))
        except Error:
            logger.exception("Database error in a request to %r.", scope["path"])
            await exchange.fail(OpenAIError(503, "The studio's database is not answering. Try again in a moment."))
        except Exception:
            logger.exception("Internal error in a request to %r.", scope["path"])
            await exchange.fail(OpenAIError(500, "Internal error. The server's log has the details."))

    return application
