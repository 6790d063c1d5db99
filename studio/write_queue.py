"""Makes one process's threads take turns at SQLite's write lock.

SQLite has no queue: a connection that finds the lock taken sleeps, longer each time, and tries again. A busy writer
thread takes the lock back in between, and could keep a request or the heartbeat waiting for seconds.
"""

import threading
from collections.abc import Callable
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

WAIT_SECONDS = 1
"""After this long the lock is held by something slow, and each thread waits for it with a timeout of its own."""
_TAKES_THE_LOCK = ("BEGIN", "INSERT", "UPDATE", "DELETE")
_next_in_line = threading.Lock()


def install(connection: BaseDatabaseWrapper, **_: object) -> None:
    """For `connection_created`."""
    if connection.vendor == "sqlite" and _in_turn not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _in_turn)


def _in_turn(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
    is_next = (
        not context["connection"].in_atomic_block
        and sql.startswith(_TAKES_THE_LOCK)
        and _next_in_line.acquire(timeout=WAIT_SECONDS)
    )
    try:
        return execute(sql, params, many, context)
    finally:
        if is_next:
            _next_in_line.release()
