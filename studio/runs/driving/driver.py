"""A process's part in running runs: the server's embedded runner, a worker, or the `run` command."""

import asyncio
import contextvars
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Self

from django.db import Error
from django.utils import timezone

from studio.accounts.models import User
from studio.runs.allowance import why_spent
from studio.runs.driving import claims
from studio.runs.driving.drive import Drive
from studio.runs.driving.presence import Presence
from studio.runs.driving.writer import Writer
from studio.runs.live.feed import feed
from studio.runs.live.notices import announce
from studio.runs.models import Run, Status
from studio.runs.signals import driver_started
from studio.runs.threads import in_database, in_writer
from studio.runs.waiting import set_within

ROUND_SECONDS = 0.4
DRAIN_SECONDS = 8
logger = logging.getLogger(__name__)


class Driver:
    """`async with Driver()` takes runs from the queue and from the dead, and on the way out hands them back.

    With `is_command` it takes none, and drives only what it is given.
    """

    def __init__(self, *, is_command: bool = False) -> None:
        self.presence, self.writer = Presence(is_command=is_command), Writer()
        self._claiming = not is_command
        self._drives: dict[Drive, asyncio.Task[None]] = {}
        self._wake = asyncio.Event()
        self._between_rounds = asyncio.Lock()
        self._chores: list[asyncio.Task[Any]] = []

    async def __aenter__(self) -> Self:
        feed().on_change.append(self._wake.set)
        self._chores = [_spawn(self.writer.run()), _spawn(self._make_rounds())]
        if self._claiming:
            self._chores.append(_spawn(in_database(driver_started.send_robust, Driver)))
        return self

    async def __aexit__(self, *exception: object) -> None:
        """Let the steps in progress end, for a while. What is left goes on from its log, in whichever process."""
        async with self._between_rounds:
            self._claiming = False
        for drive in self._drives:
            drive.drain()
        if tasks := list(self._drives.values()):
            await asyncio.wait(tasks, timeout=DRAIN_SECONDS)
        feed().on_change.remove(self._wake.set)
        for task in (*tasks, *self._chores):
            task.cancel()
        await asyncio.gather(*tasks, *self._chores, return_exceptions=True)
        with suppress(Error):
            await in_writer(self._leave)

    async def drive(self, make_run: Callable[[str], Run]) -> Run:
        """Start driving the run that `make_run` stores under this driver's id."""
        async with self._between_rounds:
            await in_writer(self.presence.beat)
            run = await in_database(make_run, self.presence.id)
            self._start(run)
        return run

    def _start(self, run: Run) -> None:
        drive = Drive(run, self.writer)
        self._drives[drive] = task = _spawn(drive.go())
        task.add_done_callback(lambda _: self._drives.pop(drive))

    async def _make_rounds(self) -> None:
        while True:
            try:
                async with self._between_rounds:
                    await self._round()
            except Error:
                pass  # The writer reports a lost database.
            except Exception:
                logger.exception("The driver's round failed; it will try again.")
            await set_within(self._wake, ROUND_SECONDS)

    async def _round(self) -> None:
        drives = {(drive.run.id, drive.run.epoch): drive for drive in self._drives}
        held, spent, claimed = await in_writer(self._take_stock, set(drives))
        for key, drive in drives.items():
            drive.journal.allowance_spent = None if drive.run.is_free else spent.get(drive.run.user_id)
            if held.get(key):
                drive.journal.aborted.set()
        for run in claimed:
            self._start(run)
        if claimed:
            await announce({run.id: ((), True) for run in claimed})

    def _take_stock(
        self, driving: set[tuple[str, int]]
    ) -> tuple[dict[tuple[str, int], bool], dict[int, str | None], list[Run]]:
        """Whether each run held is to be aborted, who has spent their allowance, and the runs newly claimed."""
        mine = Run.objects.filter(status=Status.RUNNING, driver=self.presence.id).order_by()
        rows = list(mine.values_list("id", "epoch", "abort_requested", "user", "user__daily_spend_limit"))
        held = {(run_id, epoch): aborted for run_id, epoch, aborted, *_ in rows}
        if held:
            self.presence.beat()
        if dropped := [run_id for run_id, _ in held.keys() - driving]:
            claims.release(mine.filter(id__in=dropped), timezone.now(), died=True)
        limited = {user for *_, user, limit in rows if limit is not None}
        spent = {user.pk: why_spent(user) for user in User.objects.filter(pk__in=limited)} if limited else {}
        if not self._claiming:
            return held, spent, []
        claims.release_from_the_dead(self.presence)
        return held, spent, claims.claim_next(self.presence)

    def _leave(self) -> None:
        claims.release(Run.objects.filter(status=Status.RUNNING, driver=self.presence.id), timezone.now(), died=False)
        self.presence.leave()


def _spawn(job: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
    """Runs live outside requests, so their tasks inherit no request's context."""
    return asyncio.create_task(job, context=contextvars.Context())
