"""Kept-alive connections to one server.

Requests go through aiohttp's transport. That of httpx parses HTTP in Python, which is most of the cost of a token,
and scans every connection for each request, which is quadratic in the calls at once. There is no `httpx.AsyncClient`
in between, as redirects are not followed and one user's call must leave no cookie for the next.
"""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from contextvars import ContextVar
from functools import cache
from urllib.request import getproxies, proxy_bypass

import httpx

KEEP_ALIVE = 30.0
# Reads have no timeout here, as that would set a timer for every chunk. The watchdog covers them.
_TIMEOUT = httpx.Timeout(None, connect=10).as_dict()
_reused = ContextVar("reused", default=False)


class Connections:
    """They close by themselves when idle, so a provider that is replaced needs no closing."""

    def __init__(self, url: httpx.URL) -> None:
        self._url = url
        self._transport: httpx.AsyncBaseTransport | None = None
        self._in_flight = 0
        self._idle_timer: asyncio.TimerHandle | None = None
        self._closing: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def send(self, request: httpx.Request) -> AsyncIterator[httpx.Response]:
        """The response, with its body still to be read."""
        # Imported here, since most commands call no model and this takes a fifth of a second.
        from aiohttp import ClientError
        from aiohttp.http import HttpProcessingError

        self._stop_idling()
        transport = self._transport = self._transport or self._new_transport()
        request.extensions = {"timeout": _TIMEOUT}
        self._in_flight += 1
        try:
            async with aclosing(await _deliver(transport, request)) as response:
                yield response
        except (ClientError, HttpProcessingError) as error:
            raise httpx.RemoteProtocolError("its answer is not valid HTTP") from error
        finally:
            self._in_flight -= 1
            if not self._in_flight:
                self._idle_timer = asyncio.get_running_loop().call_later(KEEP_ALIVE, self._close)

    async def aclose(self) -> None:
        self._close()
        if closing := self._closing:
            self._closing = None
            await closing

    def _close(self) -> None:
        self._stop_idling()
        if transport := self._transport:
            self._transport, self._closing = None, asyncio.create_task(transport.aclose())

    def _stop_idling(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()

    def _new_transport(self) -> httpx.AsyncBaseTransport:
        from aiohttp import ClientSession, DummyCookieJar, TCPConnector, TraceConfig
        from httpx_aiohttp import AiohttpTransport

        url, proxies = self._url, getproxies()
        proxy = None if proxy_bypass(url.netloc.decode()) else proxies.get(url.scheme) or proxies.get("all")
        tracing = TraceConfig()
        tracing.on_connection_reuseconn.append(_note_reuse)
        connector = TCPConnector(limit=0, keepalive_timeout=KEEP_ALIVE, ssl=_ssl_context())
        return AiohttpTransport(
            verify=_ssl_context(),
            client=ClientSession(connector=connector, cookie_jar=DummyCookieJar(), trace_configs=[tracing]),
            proxy=httpx.Proxy(proxy if "://" in proxy else f"http://{proxy}") if proxy else None,
        )


async def _note_reuse(*_: object) -> None:
    _reused.set(True)


async def _deliver(transport: httpx.AsyncBaseTransport, request: httpx.Request) -> httpx.Response:
    """llama.cpp closes a connection after a stream without saying so. A request that meets the close is sent again.

    On a new connection the server may have begun the work, so that failure is an attempt like any other.
    """
    from aiohttp import ClientConnectionResetError, ClientOSError, ServerDisconnectedError

    while True:  # Each failure uses up one of the kept connections.
        _reused.set(False)
        try:
            return await transport.handle_async_request(request)
        except httpx.TransportError as error:
            closed = type(error.__cause__) in (ClientOSError, ClientConnectionResetError, ServerDisconnectedError)
            if not (closed and _reused.get()):
                raise


@cache
def _ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()
