"""The ORM for code that lives outside any request, on a few threads of its own.

Channels' `database_sync_to_async` would open SQLite anew for each call, and would queue all callers behind one another.
Like any code outside a request, what runs here makes its links with `public_url`.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from functools import partial
from typing import ParamSpec, TypeVar

from django.db import Error, connection

from studio import outages

P = ParamSpec("P")
T = TypeVar("T")

RETRY_SECONDS = 0.5

calling_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("calling_loop", default=None)
"""In one of these threads, the event loop that is waiting for it."""


class DatabaseThreads:
    def __init__(self, name: str, count: int, *, keeps_connection: bool = False) -> None:
        """Unless a thread keeps its connection, it hands it back to PostgreSQL's pool after each call."""
        self._keeps_connection = keeps_connection
        self._executor = ThreadPoolExecutor(count, thread_name_prefix=name)

    async def __call__(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        loop, context, work = asyncio.get_running_loop(), copy_context(), partial(function, *args, **kwargs)
        context.run(calling_loop.set, loop)
        return await loop.run_in_executor(self._executor, context.run, self._connected, work)

    async def with_retries(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Try until the database is back, however long that takes."""
        work = object()
        try:
            while True:
                with outages.suppressed(), outages.watching(work):
                    return await self(function, *args, **kwargs)
                await asyncio.sleep(RETRY_SECONDS)
        finally:
            outages.give_up(work)

    def _connected(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except Error:
            connection.close()  # The next call connects again, in case the server has restarted.
            raise
        finally:
            if not self._keeps_connection and connection.vendor == "postgresql":
                connection.close()


in_database = DatabaseThreads("database", 4)
in_writer = DatabaseThreads("writer", 1, keeps_connection=True)
"""For commits and claims alone, so that they never wait behind a long read or a crowd of requests."""
in_large_writer = DatabaseThreads("large-writer", 1)
"""For large commits, so that the others need not queue behind them."""
