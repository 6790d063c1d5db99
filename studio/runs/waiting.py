import asyncio
import contextvars
from collections.abc import Coroutine
from typing import Any


async def set_within(event: asyncio.Event, seconds: float) -> bool:
    """Whether the event was set in time. It is left clear."""
    if seconds <= 0:
        return False
    try:
        async with asyncio.timeout(seconds):
            await event.wait()
    except TimeoutError:
        return False
    event.clear()
    return True


def spawn(job: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
    """A task that outlives the request that starts it, and so must not inherit that request's executor."""
    return asyncio.create_task(job, context=contextvars.Context())
