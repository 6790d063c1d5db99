"""Sharing a process's memory and CPU among its runs, so that one user's large work cannot hold up the rest."""

import asyncio
import threading
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from django.conf import settings

from studio import compute
from studio.web.concurrency import UserSlots

T = TypeVar("T")

SANDBOXES = 6
SMALL_STATE_CHARACTERS = 256_000
SMALL_PROMPT_CHARACTERS = 64_000
CHARACTERS_PER_SECOND = 20_000_000
COPIES_OF_A_PROMPT = 4
"""Its text, the request's body, and its event before and after packing."""


class MemoryBudget:
    """Runs wait while it is used up, except each user's earliest holder, so that every user's runs get through."""

    def __init__(self, limit: int) -> None:
        self._limit, self._used = limit, 0
        self._held: dict[int, dict[object, int]] = defaultdict(dict)
        self._released = asyncio.Event()

    async def take(self, user_id: int, holder: object, amount: int) -> None:
        held = self._held[user_id]
        while self._used + amount > self._limit and next(iter(held), holder) is not holder:
            await self._released.wait()
        held[holder] = held.get(holder, 0) + amount
        self._used += amount

    def release(self, user_id: int, holder: object, amount: int) -> None:
        held = self._held[user_id]
        self._used -= amount
        if left := held.get(holder, 0) - amount:
            held[holder] = left
        else:
            held.pop(holder, None)
        self._released.set()
        self._released.clear()


class ProcessResources:
    """What all the runs of one driver share."""

    def __init__(self) -> None:
        self.memory = MemoryBudget(settings.RUN_MEMORY_MB * 2**20)
        self.threads = ThreadPoolExecutor(settings.RUNS_AT_ONCE, thread_name_prefix="step")
        self.thread_slots, self.prompt_slots = UserSlots(), UserSlots()
        self.sandbox_slots, self.sandboxes = UserSlots(), asyncio.Semaphore(SANDBOXES)
        self.starting_call = asyncio.Lock()


class RunResources:
    """The engine's `Resources` port."""

    def __init__(self, shared: ProcessResources, user_id: int) -> None:
        self._shared, self._user_id = shared, user_id
        self._kept, self._closed = 0, threading.Event()
        # A user's earliest run never waits for the shared budget, so it needs a bound of its own.
        self._prompts = MemoryBudget(settings.RUN_MEMORY_MB * 2**20 // 2)

    def compute(self, work: Callable[[], T], effort: float, cancelled: Callable[[], bool] = lambda: False) -> T:
        return compute.for_user(self._user_id, work, effort, lambda: self._closed.is_set() or cancelled())

    @asynccontextmanager
    async def sandbox(self) -> AsyncIterator[None]:
        async with self._shared.sandbox_slots.of(self._user_id), self._shared.sandboxes:
            yield

    async def in_thread(self, work: Callable[[], T]) -> T:
        async with self._shared.thread_slots.of(self._user_id):
            return await asyncio.get_running_loop().run_in_executor(self._shared.threads, work)

    async def keep(self, characters: int) -> None:
        if characters > max(self._kept, SMALL_STATE_CHARACTERS):
            await self._shared.memory.take(self._user_id, self, characters - self._kept)
            self._kept = characters

    @asynccontextmanager
    async def sending(self, characters: int) -> AsyncIterator[None]:
        async with AsyncExitStack() as held:
            if characters >= SMALL_PROMPT_CHARACTERS:
                amount = COPIES_OF_A_PROMPT * characters
                for budget, holder in ((self._prompts, object()), (self._shared.memory, self)):
                    await budget.take(self._user_id, holder, amount)
                    held.callback(budget.release, self._user_id, holder, amount)
                # Building and encoding a prompt holds the GIL, so large ones start at a pace that leaves room.
                async with self._shared.prompt_slots.of(self._user_id):
                    await asyncio.sleep(characters / CHARACTERS_PER_SECOND)
            async with self._shared.starting_call:  # One in each turn of the event loop, so that others get theirs.
                await asyncio.sleep(0)
            yield

    def close(self) -> None:
        self._closed.set()
        if self._kept:
            self._shared.memory.release(self._user_id, self, self._kept)
            self._kept = 0
