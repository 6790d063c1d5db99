"""Kept-alive connections to one server.

One httpx pool scans all its connections for each request, which is quadratic in the calls at once.
So each call borrows a client of its own.
"""

import asyncio
import ssl
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import cache

import httpx

KEEP_ALIVE = 30.0
# Reads have no timeout here, as httpx would set a timer for every chunk. The watchdog covers them.
_TIMEOUT = httpx.Timeout(None, connect=10)


class Connections:
    def __init__(self, auth: tuple[str, str] | None = None) -> None:
        self._auth = auth
        self._idle: deque[tuple[httpx.AsyncClient, float]] = deque()
        self._sweep: asyncio.TimerHandle | None = None
        self._sweeping: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def send(self, request: httpx.Request) -> AsyncIterator[httpx.Response]:
        """The response, with its body still to be read."""
        client = self._idle.pop()[0] if self._idle else self._new_client()
        try:
            async with aclosing(await client.send(request, stream=True)) as response:
                yield response
        except BaseException:
            await client.aclose()
            raise
        self._idle.append((client, time.monotonic()))
        self._sweep_later()

    async def aclose(self) -> None:
        if self._sweep:
            self._sweep.cancel()
            self._sweep = None
        while self._idle:
            await self._idle.pop()[0].aclose()

    def _sweep_later(self) -> None:
        """Idle connections close by themselves, so a provider that is replaced needs no closing."""

        def start() -> None:
            self._sweep, self._sweeping = None, asyncio.create_task(self._close_stale())

        if self._idle and not self._sweep:
            self._sweep = asyncio.get_running_loop().call_later(KEEP_ALIVE, start)

    async def _close_stale(self) -> None:
        while self._idle and time.monotonic() - self._idle[0][1] > KEEP_ALIVE:
            await self._idle.popleft()[0].aclose()
        self._sweep_later()

    def _new_client(self) -> httpx.AsyncClient:
        limits = httpx.Limits(keepalive_expiry=KEEP_ALIVE)
        return httpx.AsyncClient(auth=self._auth, verify=_ssl_context(), timeout=_TIMEOUT, limits=limits)


@cache
def _ssl_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()
