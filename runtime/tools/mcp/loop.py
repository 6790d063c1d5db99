"""The thread that holds every MCP connection, so that any event loop and any synchronous view can share them."""

import asyncio
import contextvars
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

import uvloop

Result = TypeVar("Result")

_starting = threading.Lock()


def submit(work: Coroutine[Any, Any, Result]) -> Future[Result]:
    with _starting:
        loop = _loop()
    # An empty context keeps a long-lived connection from holding on to the request that opened it.
    return contextvars.Context().run(asyncio.run_coroutine_threadsafe, work, loop)


async def run(work: Coroutine[Any, Any, Result]) -> Result:
    return await asyncio.wrap_future(submit(work))


@cache
def _loop() -> asyncio.AbstractEventLoop:
    # Under the uvloop policy that the server sets, a standard loop cannot start a process on Python 3.11.
    loop = uvloop.new_event_loop()
    threading.Thread(target=loop.run_forever, name="mcp", daemon=True).start()
    return loop
