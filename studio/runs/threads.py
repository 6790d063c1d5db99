"""The ORM for code that lives outside any request: a few threads that keep their connections.

Channels' `database_sync_to_async` would connect anew for each call, and would queue all callers behind one another.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from django.db import Error, connection

P = ParamSpec("P")
T = TypeVar("T")


class DatabaseThreads:
    def __init__(self, name: str, count: int) -> None:
        self._executor = ThreadPoolExecutor(count, thread_name_prefix=name)

    async def __call__(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        work = partial(function, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._executor, _reconnecting, work)


def _reconnecting(work: Callable[[], T]) -> T:
    try:
        return work()
    except Error:
        connection.close()  # The next call connects again, in case the server has restarted.
        raise


in_database = DatabaseThreads("database", 4)
in_writer = DatabaseThreads("writer", 1)
"""For commits and claims alone, so that they never wait behind a long read."""
