"""The ORM for code that lives outside any request, on a few threads of its own.

Channels' `database_sync_to_async` would open SQLite anew for each call, and would queue all callers behind one another.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from asgiref.sync import sync_to_async
from django.db import Error, connection

from studio import outages

P = ParamSpec("P")
T = TypeVar("T")

RETRY_SECONDS = 0.5


class DatabaseThreads:
    def __init__(self, name: str, count: int, *, for_services: bool) -> None:
        """Threads `for_services` run any service function, and hand their connection back to the pool after it."""
        self._for_services = for_services
        self._executor = ThreadPoolExecutor(count, thread_name_prefix=name)
        self._through_asgiref = sync_to_async(self._connected, thread_sensitive=False, executor=self._executor)

    async def __call__(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        work = partial(function, *args, **kwargs)
        if self._for_services:  # They announce with `async_to_sync`, which must come back to the caller's loop.
            return await self._through_asgiref(work)
        return await asyncio.get_running_loop().run_in_executor(self._executor, self._connected, work)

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
            if self._for_services and connection.vendor == "postgresql":
                connection.close()


in_database = DatabaseThreads("database", 4, for_services=True)
in_writer = DatabaseThreads("writer", 1, for_services=False)
"""For commits and claims alone, so that they never wait behind a long read or a crowd of requests."""
in_large_writer = DatabaseThreads("large-writer", 1, for_services=True)
"""For large commits, so that the others need not queue behind them."""
