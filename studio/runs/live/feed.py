"""One listener for the whole process, which hands each notice to the readers of that run."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from channels.layers import get_channel_layer
from django.db import Error
from pydantic_core import from_json

from studio import outages, sql
from studio.runs.live.notices import GROUP, Change
from studio.runs.live.tail import RunSnapshot, Tail
from studio.runs.storage.reading import Entry
from studio.runs.storage.threads import in_database
from studio.runs.waiting import set_within, spawn

POLL_SECONDS = 0.25
REJOIN_SECONDS = 3600
logger = logging.getLogger(__name__)


class Feed:
    def __init__(self) -> None:
        self._tails: dict[str, set[Tail]] = defaultdict(set)
        self._notified: set[str] = set()
        self._to_refresh: set[str] = set()
        self._refresh_requested = asyncio.Event()
        self.on_change: list[Callable[[bool], None]] = []
        """Called when any run's status or controls may have changed, with whether it has ended."""
        self._tasks = [spawn(self._listen()), spawn(self._poll())]

    @contextmanager
    def follow(self, run_id: str, after: int = 0, *, reader_id: int | None = None) -> Iterator[Tail]:
        tail = Tail(run_id, after, reader_id)
        self._tails[run_id].add(tail)
        self._request_refresh(run_id)
        try:
            yield tail
        finally:
            self._tails[run_id].discard(tail)
            if not self._tails[run_id]:
                del self._tails[run_id]

    def _request_refresh(self, run_id: str) -> None:
        self._to_refresh.add(run_id)
        self._refresh_requested.set()

    async def _listen(self) -> None:
        layer = get_channel_layer()
        assert layer is not None
        channel = None
        while True:
            try:
                channel = channel or await layer.new_channel()
                await layer.group_add(GROUP, channel)
                async with asyncio.timeout(REJOIN_SECONDS):  # Membership of a group expires.
                    while True:
                        for run_id, entries, change in from_json(
                            (await layer.receive(channel))["runs"], cache_strings=False
                        ):
                            self._dispatch(run_id, entries, change)
            except TimeoutError:
                channel = None
            except Exception as error:
                logger.warning("The channel layer is not reachable, so pages will lag a little: %s", error)
                await asyncio.sleep(5)

    def _dispatch(self, run_id: str, entries: list[tuple[int, str, str, bool]], change: int) -> None:
        has_ended = bool(entries) and Entry._make(entries[-1]).is_last
        if tails := self._tails.get(run_id):
            self._notified.add(run_id)
            for tail in tails:
                tail.receive([Entry._make(entry) for entry in entries])
            if change != Change.EVENTS and not has_ended:  # The last event tells a reader all that the row would.
                self._request_refresh(run_id)
        if change == Change.ROW:
            for callback in self.on_change:
                callback(has_ended)

    async def _poll(self) -> None:
        """Reads the rows of the runs that a notice pointed at, and of those that have been quiet."""
        clock = asyncio.get_running_loop().time
        outage = None
        while True:
            if outage != (outage := outages.current()):
                self._mark_changed(self._tails)
            next_poll = clock() + POLL_SECONDS
            while await set_within(self._refresh_requested, next_poll - clock()):
                run_ids, self._to_refresh = self._to_refresh, set()
                await self._refresh(run_ids)
            quiet, self._notified = self._tails.keys() - self._notified, set()
            await self._refresh(quiet)

    async def _refresh(self, run_ids: set[str]) -> None:
        if not run_ids:
            return
        try:
            snapshots = await in_database(_snapshots, run_ids)
        except Error:
            self._mark_changed(run_ids)
            return
        for run_id in run_ids:
            for tail in self._tails.get(run_id, ()):
                tail.update_snapshot(snapshots.get(run_id))

    def _mark_changed(self, run_ids: Iterable[str]) -> None:
        for run_id in run_ids:
            for tail in self._tails.get(run_id, ()):
                tail.mark_changed()


def _snapshots(run_ids: set[str]) -> dict[str, RunSnapshot]:
    query = f"SELECT id, {', '.join(RunSnapshot._fields)} FROM runs_run WHERE {sql.among('id', run_ids)}"
    rows = sql.rows(query, *run_ids)
    return {run_id: RunSnapshot._make(columns) for run_id, *columns in rows}


_feeds: WeakKeyDictionary[asyncio.AbstractEventLoop, Feed] = WeakKeyDictionary()


def feed() -> Feed:
    """The running loop's feed."""
    loop = asyncio.get_running_loop()
    if loop not in _feeds:
        _feeds[loop] = Feed()
    return _feeds[loop]
