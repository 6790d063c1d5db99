"""Group commit: one writer for the process, which stores many runs' events in one transaction."""

import asyncio
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import transaction

from runtime.events import SlateWritten
from studio.runs.driving.locks import AdvisoryLock, driver_transaction
from studio.runs.live.notices import Notice, announce
from studio.runs.models import Run
from studio.runs.storage.statements import advance, update
from studio.runs.storage.threads import in_writer
from studio.runs.storage.writing import Batch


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

    async def commit(self, commit: Commit) -> ControlsRow | None:
        future: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._waiting.append((commit, future))
        self._work.set()
        if isinstance(outcome := await future, Exception):
            raise outcome
        return outcome

    async def run(self) -> None:
        while await self._work.wait():
            self._work.clear()
            waiting, self._waiting = [each for each in self._waiting if not each[1].cancelled()], []
            outcomes = await self._store_with_retries([commit for commit, _ in waiting])
            notices = {}
            for (commit, future), outcome in zip(waiting, outcomes, strict=True):
                if not future.cancelled():
                    future.set_result(outcome)
                if not isinstance(outcome, Exception):
                    entries = commit.events.entries + (commit.opening.entries if outcome is None else [])
                    notices[commit.run_id] = Notice(entries, row_changed="status" in commit.columns)
            await announce(notices)

    async def _store_with_retries(self, commits: list[Commit]) -> list[Outcome]:
        """While the disk is full or the database away, finished calls wait here and no run starts a step."""
        try:
            return await in_writer.with_retries(self._store_all, commits)
        except Exception as error:
            if len(commits) == 1:
                return [error]
            # An error in one run must not stop the others.
            return [outcome for commit in commits for outcome in await self._store_with_retries([commit])]

    def _store_all(self, commits: list[Commit]) -> list[Outcome]:
        writes_slates = any(entry.type == SlateWritten.type for commit in commits for entry in commit.events.entries)
        with driver_transaction(self._driver, AdvisoryLock.SLATES if writes_slates else None):
            only_streaming = [commit for commit in commits if commit.columns.keys() == {"last_seq"}]
            fenced = _fence_together(only_streaming) if len(only_streaming) > 1 else set()
            batches: list[Batch] = []
            outcomes: list[Outcome] = []
            for commit in commits:
                outcome, accepted = (None, commit.batches) if commit in fenced else _fence(commit)
                outcomes.append(outcome)
                batches += accepted
            if batches:
                Batch.store(*batches)
            return outcomes


def _fence_together(commits: list[Commit]) -> set[Commit]:
    """The usual case of `_fence` for many runs at once: all of them, or none if any has changed."""
    rows = [(c.opened, c.run_id, c.epoch, c.after, c.controls_version) for c in commits]
    with transaction.atomic():
        if advance(Run, "last_seq", ("id", "epoch", "last_seq", "controls_version"), rows) == len(rows):
            return set(commits)
        transaction.set_rollback(True)
    return set()


def _fence(commit: Commit) -> tuple[Outcome, list[Batch]]:
    """Advance the run's row if it is still as this process left it, and say which batches may then be stored."""
    as_left: dict[str, int | str] = {"id": commit.run_id, "epoch": commit.epoch, "last_seq": commit.after}
    if update(Run, commit.columns | {"last_seq": commit.opened}, **as_left, controls_version=commit.controls_version):
        return None, commit.batches
    accepted = [commit.events] if update(Run, commit.columns, **as_left) else []
    # With none accepted the run was taken, or else an earlier try got through and only its answer was lost.
    match (
        Run.objects.filter(id=commit.run_id, epoch=commit.epoch).values_list("last_seq", *ControlsRow._fields).first()
    ):
        case (last_seq, *controls) if last_seq == commit.columns["last_seq"]:
            return ControlsRow._make(controls), accepted
        case (last_seq, *_) if last_seq == commit.opened:
            return None, []
    return RunLostError(), []
