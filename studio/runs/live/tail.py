"""One reader's place in a run's log."""

import asyncio
from typing import NamedTuple

from django.db import Error

from studio.runs.models import ENDED
from studio.runs.storage.reading import Entry, read_entries
from studio.runs.storage.threads import in_database
from studio.web.concurrency import stream_slots

PAGE_EVENTS = 2000
PAGE_CHARACTERS = 900_000


class RunDeletedError(Exception):
    pass


class RunSnapshot(NamedTuple):
    """The columns of a run's row that a reader watches."""

    last_seq: int
    status: str
    controls_version: int
    driver: str
    hold_reason: str
    shared: bool
    starred: bool


class Tail:
    """Gives every event once and in order: from notices while they follow on, and otherwise from the database.

    It holds at most a page, so a reader that stalls costs no memory.
    """

    def __init__(self, run_id: str, after: int, reader_id: int | None = None) -> None:
        self._reader_id = reader_id
        self._run_id, self._delivered_seq, self._newest = run_id, after, 0
        self._waiting: list[Entry] = []
        self._characters = 0
        self._snapshot: RunSnapshot | None = None
        self._changed = self._deleted = self._ended = False
        self._wake = asyncio.Event()

    def __aiter__(self) -> "Tail":
        return self

    async def __anext__(self) -> list[Entry]:
        """The next events, or an empty list when the run's status or controls have changed. Safe to cancel."""
        while True:
            self._wake.clear()
            if self._deleted:
                raise RunDeletedError
            if self._waiting or self._newest > self._delivered_seq:
                if entries := self._waiting or await self._read():
                    return self._deliver(entries)
            elif self._changed:
                self._changed = False
                return []
            elif self._ended:
                raise StopAsyncIteration
            await self._wake.wait()

    @property
    def is_reading_history(self) -> bool:
        """Its next events are already stored, and it has to read them from the database."""
        return self._newest > self._delivered_seq and not self._waiting

    def receive(self, entries: list[Entry]) -> None:
        if not entries:
            return
        follows_on = entries[0].seq == self._delivered_seq + len(self._waiting) + 1
        if follows_on and self._characters < PAGE_CHARACTERS:
            self._waiting += entries
            self._characters += sum(len(entry.json) for entry in entries)
        self._newest = max(self._newest, entries[-1].seq)
        self._wake.set()

    def update_snapshot(self, snapshot: RunSnapshot | None) -> None:
        if snapshot is None:
            self._deleted = True
        else:
            self._changed |= self._snapshot is None or snapshot[1:] != self._snapshot[1:]
            self._snapshot, self._newest = snapshot, max(self._newest, snapshot.last_seq)
            self._ended |= snapshot.status in ENDED
        self._wake.set()

    def mark_changed(self) -> None:
        """Something that is not in the run's row has changed, such as an outage."""
        self._changed = True
        self._wake.set()

    async def _read(self) -> list[Entry]:
        try:
            async with stream_slots.of(self._reader_id):
                return await in_database(read_entries, self._run_id, self._delivered_seq, PAGE_EVENTS, PAGE_CHARACTERS)
        except Error:
            return []  # The feed's next successful poll wakes this reader again.

    def _deliver(self, entries: list[Entry]) -> list[Entry]:
        self._waiting, self._characters = [], 0
        self._delivered_seq = entries[-1].seq
        self._ended |= entries[-1].is_last
        return entries
