"""The engine's ports in memory, for running ladders with no database."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from decimal import Decimal

from runtime.engine.ports import Controls, MissingLadderError
from runtime.engine.state import RunState
from runtime.engine.state.log import T, compute_here
from runtime.events import Event, Program, SlateFile
from runtime.providers.catalog import Catalog
from runtime.tools.python import SANDBOXES_AT_ONCE


class MemoryJournal:
    def __init__(self, events: Iterable[Event], controls: Controls) -> None:
        self.events = list(events)
        self.controls = controls
        self.aborted = asyncio.Event()
        self.grown = asyncio.Event()

    def renewed(self) -> "MemoryJournal":
        """For another event loop, since an `asyncio.Event` keeps to the first that waits on it."""
        journal = MemoryJournal((), self.controls)
        journal.events = self.events
        if self.aborted.is_set():
            journal.aborted.set()
        return journal

    async def commit(self, state: RunState, events: Sequence[Event], opening: Sequence[Event]) -> bool:
        self.events += [*events, *opening]
        self.grown.set()
        await asyncio.sleep(0)  # A run that never waits for a provider must still yield to its readers.
        return True


class MemoryLibrary:
    """`programs` are the ladders that a handoff can name, and `files` the slates that every ladder starts with."""

    def __init__(self, programs: Iterable[Program] = (), files: Iterable[SlateFile] = ()) -> None:
        self._programs = {program.id: program for program in programs}
        self._files = list(files)

    async def find(self, ladder_id: str, within: Program) -> Program:
        if ladder_id not in self._programs:
            raise MissingLadderError("The library has no ladder with that id.")
        return self._programs[ladder_id]

    async def stored_files(self, ladder_id: str) -> list[SlateFile]:
        return self._files


class UnlimitedResources:
    """For a process that serves one user."""

    compute = staticmethod(compute_here)

    def __init__(self) -> None:
        self._sandboxes = asyncio.Semaphore(SANDBOXES_AT_ONCE)

    async def in_thread(self, work: Callable[[], T]) -> T:
        return await asyncio.to_thread(work)

    def sandbox(self) -> AbstractAsyncContextManager[object]:
        return self._sandboxes

    async def keep(self, characters: int) -> None:
        pass

    def sending(self, characters: int) -> AbstractAsyncContextManager[None]:
        return nullcontext()


class FixedHost:
    """Its providers never change, and it blocks no call and has no quota."""

    quota_left = None

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    async def refresh(self) -> None:
        pass

    def why_blocked(self, model: str | None = None) -> None:
        return None

    async def reserve(self, holder: object, amount: Decimal) -> bool:
        return True

    async def release(self, holder: object) -> None:
        pass
