"""When a provider's next request may go: with a free slot, and not while its server has asked us to wait."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from runtime.providers.port import Listener, QueueListener

FIRST_WAIT_SECONDS = 0.25
LONGEST_WAIT_SECONDS = 30.0


class Throttle:
    def __init__(self, name: str, calls_at_once: int) -> None:
        self._name, self._calls_at_once = name, calls_at_once
        self._slots = asyncio.Semaphore(calls_at_once)
        self._held_until = 0.0
        self._next_wait = FIRST_WAIT_SECONDS

    @asynccontextmanager
    async def slot(self, listener: Listener) -> AsyncIterator[None]:
        if waited := self._slots.locked():
            listener.progress(f"Waiting for a free slot on {self._name}, which takes {self._calls_at_once} at once")
        async with self._slots:
            while (wait := self._held_until - time.monotonic()) > 0:
                if wait > FIRST_WAIT_SECONDS:
                    listener.progress(f"Waiting {math.ceil(wait)} s, because {self._name} is limiting our requests")
                await asyncio.sleep(wait)
                waited = True
            if waited and isinstance(listener, QueueListener):
                await listener.leaving_queue()
            yield

    def hold(self, asked: float | None) -> float:
        """After a 429, stop all calls for as long as the server asked, or longer if it keeps refusing."""
        now = time.monotonic()
        wait = max(asked or 0, self._held_until - now)
        if now >= self._held_until:  # Calls that were refused together count as one refusal.
            wait = max(wait, self._next_wait)
            self._next_wait = min(2 * self._next_wait, LONGEST_WAIT_SECONDS)
        self._held_until = now + wait
        return wait

    def succeeded(self) -> None:
        self._next_wait = FIRST_WAIT_SECONDS
