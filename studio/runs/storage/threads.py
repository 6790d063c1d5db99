"""The ORM for code that lives outside any request, on a few threads of its own.

Channels' `database_sync_to_async` would open SQLite anew for each call, and would queue all callers behind one another.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import ParamSpec, TypeVar

from asgiref.sync import sync_to_async
from django.db import Error, connection

from studio import outages

P = ParamSpec("P")
T = TypeVar("T")

RETRY_SECONDS = 0.5


class DatabaseThreads:
    def __init__(self, name: str, count: int, *, shares_the_pool: bool) -> None:
        self._shares_the_pool = shares_the_pool
        executor = ThreadPoolExecutor(count, thread_name_prefix=name)
        # Through asgiref, so that `async_to_sync` in the thread comes back to the caller's loop.
        self._in_thread = sync_to_async(self._connected, thread_sensitive=False, executor=executor)

    async def __call__(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._in_thread(partial(function, *args, **kwargs))

    async def patiently(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Try until the database is back, however long that takes."""
        work = object()
        try:
            while True:
                with suppress(*outages.OUTAGES), outages.watching(work):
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
            if self._shares_the_pool and connection.vendor == "postgresql":
                connection.close()


in_database = DatabaseThreads("database", 4, shares_the_pool=True)
in_writer = DatabaseThreads("writer", 1, shares_the_pool=False)
"""For commits, claims and heartbeats alone, so that they never wait behind a long read or a crowd of requests."""
