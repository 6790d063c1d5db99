"""Group commit: one writer for the process, which stores many runs' events in one transaction.

A large commit, or one with slow slate writes, gets a transaction of its own on another thread.
"""

import asyncio
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction

from studio import sql
from studio.runs.driving.locks import AdvisoryLock, driver_transaction
from studio.runs.live.notices import Change, Notice, announce
from studio.runs.models import Run
from studio.runs.storage.threads import DatabaseThreads, in_database, in_large_writer, in_writer
from studio.runs.storage.writing import Batch
from studio.slates.writes import FileWrites, NotPreparedError

LARGE_CHARACTERS = 1_000_000


class RunLostError(Exception):
    """The run is no longer this process's to write: another has claimed it."""


class ControlsRow(NamedTuple):
    controls_version: int
    stored_controls: dict[str, Any]
    abort_requested: bool


@dataclass(frozen=True, slots=True, eq=False)
class Commit:
    run_id: str
    epoch: int
    after: int
    """The seq that the stored log must end at."""
    controls_version: int
    columns: dict[str, Any]
    events: Batch
    opening: Batch

    @property
    def slate_writes(self) -> list[FileWrites]:
        return self.events.slate_writes

    @property
    def batches(self) -> list[Batch]:
        return [self.events, self.opening]

    @property
    def opened(self) -> int:
        """The seq that the log ends at with the opening."""
        return self.after + len(self.events.entries) + len(self.opening.entries)


Outcome = ControlsRow | Exception | None
"""None when all was stored. With new controls, all but the opening."""


class Writer:
    def __init__(self, driver: str) -> None:
        self._driver = driver
        self._waiting: list[tuple[Commit, asyncio.Future[Outcome]]] = []
        self._work = asyncio.Event()
        self._user_locks: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._slate_threads = ThreadPoolExecutor(settings.RUNS_AT_ONCE, thread_name_prefix="slates")

    async def commit(self, commit: Commit) -> ControlsRow | None:
        if commit.events.size + commit.opening.size < LARGE_CHARACTERS:
            outcome = await self._commit_in_group(commit)
        else:
            outcome = await self._commit_alone(commit)
        if isinstance(outcome, NotPreparedError):
            outcome = await self._prepare_and_commit(commit)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def run(self) -> None:
        while await self._work.wait():
            self._work.clear()
            waiting, self._waiting = [each for each in self._waiting if not each[1].cancelled()], []
            commits = [commit for commit, _ in waiting]
            outcomes = await self._store_with_retries(commits, in_writer, AdvisoryLock.SLATES)
            for (_, future), outcome in zip(waiting, outcomes, strict=True):
                if not future.cancelled():
                    future.set_result(outcome)
            await announce(_notices(commits, outcomes))

    async def _commit_in_group(self, commit: Commit) -> Outcome:
        future: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._waiting.append((commit, future))
        self._work.set()
        return await future

    async def _commit_alone(self, commit: Commit) -> Outcome:
        """It takes no advisory lock, which would make every other slate write wait for it."""
        outcomes = await self._store_with_retries([commit], in_large_writer, None)
        await announce(_notices([commit], outcomes))
        return outcomes[0]

    async def _prepare_and_commit(self, commit: Commit) -> Outcome:
        """Compute the slate writes outside the transaction, and again for as long as others change a file first."""
        loop, cancelled = asyncio.get_running_loop(), threading.Event()
        try:
            # A user's runs take turns, since all but one of those that raced for a file would compute in vain.
            async with self._user_locks[commit.slate_writes[0].store.user_id]:
                while True:
                    for writes in commit.slate_writes:
                        row = await in_database.with_retries(writes.read)
                        await loop.run_in_executor(self._slate_threads, writes.prepare, row, cancelled.is_set)
                    if not isinstance(outcome := await self._commit_alone(commit), NotPreparedError):
                        return outcome
        finally:
            cancelled.set()

    async def _store_with_retries(
        self, commits: list[Commit], thread: DatabaseThreads, slate_lock: AdvisoryLock | None
    ) -> list[Outcome]:
        """While the disk is full or the database away, finished calls wait here and no run starts a step."""
        try:
            return await thread.with_retries(self._store_all, commits, slate_lock)
        except Exception as error:
            if len(commits) == 1:
                return [error]
        # An error in one run must not stop the others.
        return [(await self._store_with_retries([commit], thread, slate_lock))[0] for commit in commits]

    def _store_all(self, commits: list[Commit], slate_lock: AdvisoryLock | None) -> list[Outcome]:
        with driver_transaction(self._driver, slate_lock if any(commit.slate_writes for commit in commits) else None):
            only_streaming = [c for c in commits if c.columns.keys() == {"last_seq"} and not c.slate_writes]
            fenced = _fence_together(only_streaming) if len(only_streaming) > 1 else set()
            batches: list[Batch] = []
            outcomes: list[Outcome] = []
            for commit in commits:
                outcome, accepted = (None, commit.batches) if commit in fenced else _fence_and_write_slates(commit)
                outcomes.append(outcome)
                batches += accepted
            if batches:
                Batch.store(*batches)
            return outcomes


def _notices(commits: list[Commit], outcomes: list[Outcome]) -> dict[str, Notice]:
    notices = {}
    for commit, outcome in zip(commits, outcomes, strict=True):
        if not isinstance(outcome, Exception):
            entries = commit.events.entries + (commit.opening.entries if outcome is None else [])
            notices[commit.run_id] = Notice(entries, Change.ROW if "status" in commit.columns else Change.EVENTS)
    return notices


def _fence_and_write_slates(commit: Commit) -> tuple[Outcome, list[Batch]]:
    """If its writes need preparing, nothing of this commit is stored, and the rest of the transaction goes on."""
    if not commit.slate_writes:
        return _fence(commit)
    with suppress(NotPreparedError), transaction.atomic():
        outcome, accepted = _fence(commit)
        for writes in commit.slate_writes if accepted else ():
            writes.apply()
        return outcome, accepted
    return NotPreparedError(), []


def _fence_together(commits: list[Commit]) -> set[Commit]:
    """The usual case of `_fence` for many runs at once: all of them, or none if any has changed."""
    rows = [(c.opened, c.run_id, c.epoch, c.after, c.controls_version) for c in commits]
    with transaction.atomic():
        if sql.advance(Run, "last_seq", ("id", "epoch", "last_seq", "controls_version"), rows) == len(rows):
            return set(commits)
        transaction.set_rollback(True)
    return set()


def _fence(commit: Commit) -> tuple[Outcome, list[Batch]]:
    """Advance the run's row if it is still as this process left it, and say which batches may then be stored."""
    as_left: dict[str, int | str] = {"id": commit.run_id, "epoch": commit.epoch, "last_seq": commit.after}
    with_opening = commit.columns | {"last_seq": commit.opened}
    if sql.update(Run, with_opening, **as_left, controls_version=commit.controls_version):
        return None, commit.batches
    accepted = [commit.events] if sql.update(Run, commit.columns, **as_left) else []
    # With none accepted the run was taken, or else an earlier try got through and only its answer was lost.
    match (
        Run.objects.filter(id=commit.run_id, epoch=commit.epoch).values_list("last_seq", *ControlsRow._fields).first()
    ):
        case (last_seq, *controls) if last_seq == commit.columns["last_seq"]:
            return ControlsRow._make(controls), accepted
        case (last_seq, *_) if last_seq == commit.opened:
            return None, []
    return RunLostError(), []
