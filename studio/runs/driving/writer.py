"""Group commit: one writer for the process, which stores many runs' events in one transaction."""

import asyncio
import logging
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db import InterfaceError, OperationalError, transaction

from studio.runs.batches import Batch
from studio.runs.live.notices import announce
from studio.runs.models import Run
from studio.runs.threads import in_writer

RETRY_SECONDS = 1
logger = logging.getLogger(__name__)


class RunLostError(Exception):
    """The run is no longer this process's to write: another has claimed it."""


class ControlsRow(NamedTuple):
    controls_version: int
    stored_controls: dict[str, Any]
    abort_requested: bool


@dataclass(frozen=True, slots=True)
class Commit:
    run_id: str
    epoch: int
    after: int
    """The seq that the stored log must end at."""
    controls_version: int
    columns: dict[str, Any]
    events: Batch
    opening: Batch


Outcome = ControlsRow | Exception | None
"""None when all was stored. With new controls, all but the opening."""


class Writer:
    def __init__(self) -> None:
        self._waiting: list[tuple[Commit, asyncio.Future[Outcome]]] = []
        self._work = asyncio.Event()
        self.trouble: str | None = None
        """Why commits are being held back."""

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
            waiting, self._waiting = self._waiting, []
            outcomes = await self._store_patiently([commit for commit, _ in waiting])
            notices = {}
            for (commit, future), outcome in zip(waiting, outcomes, strict=True):
                if not future.cancelled():
                    future.set_result(outcome)
                if not isinstance(outcome, Exception):
                    entries = commit.events.entries + (commit.opening.entries if outcome is None else [])
                    notices[commit.run_id] = (entries, "status" in commit.columns)
            await announce(notices)

    async def _store_patiently(self, commits: list[Commit]) -> list[Outcome]:
        """While the disk is full or the database away, finished calls wait here and no run starts a step."""
        while True:
            try:
                outcomes = await in_writer(_store_all, commits)
            except (OperationalError, InterfaceError) as error:
                if not self.trouble:
                    logger.error("Runs are on hold until the database can be written again: %s", error)
                self.trouble = str(error)
                await asyncio.sleep(RETRY_SECONDS)
            except Exception as error:
                if len(commits) == 1:
                    return [error]
                # One run's fault must not stop the others.
                return [outcome for commit in commits for outcome in await self._store_patiently([commit])]
            else:
                if self.trouble:
                    logger.warning("The database can be written again, and runs go on.")
                self.trouble = None
                return outcomes


@transaction.atomic
def _store_all(commits: list[Commit]) -> list[Outcome]:
    return [_store(commit) for commit in commits]


def _store(commit: Commit) -> Outcome:
    ours = Run.objects.filter(id=commit.run_id, epoch=commit.epoch, last_seq=commit.after)
    last_seq = commit.columns["last_seq"] + len(commit.opening.entries)
    if ours.filter(controls_version=commit.controls_version).update(**commit.columns | {"last_seq": last_seq}):
        commit.events.store()
        commit.opening.store()
        return None
    if not ours.update(**commit.columns):
        return RunLostError()
    commit.events.store()
    return ControlsRow._make(Run.objects.values_list(*ControlsRow._fields).get(id=commit.run_id))
