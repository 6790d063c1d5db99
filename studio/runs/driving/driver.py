"""A process's part in running runs: the server's embedded runner, a worker, or the `run` command."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Any, Self

from studio import compute, outages
from studio.providers.catalog import close_connections
from studio.runs.driving import claims
from studio.runs.driving.claims import Claim
from studio.runs.driving.heartbeats import DriverProcess
from studio.runs.driving.held_run import HeldRun
from studio.runs.driving.host import ProcessHost
from studio.runs.driving.jobs import JOBS, Job
from studio.runs.driving.resources import ProcessResources
from studio.runs.driving.writer import Writer
from studio.runs.live.feed import feed
from studio.runs.live.notices import Change, Notice, announce
from studio.runs.models import Run
from studio.runs.signals import driver_started
from studio.runs.storage.threads import in_database, in_writer
from studio.runs.waiting import set_within, spawn
from studio.tools.toolbox import close_tool_connections

POLL_SECONDS = 0.4
POLLS_PER_SEARCH = 3
"""Unless a notice wakes it, a driver looks for new work less often than it checks the runs that it holds."""
DRAIN_SECONDS = 8
LAST_JOBS_SECONDS = 2
logger = logging.getLogger(__name__)


class Driver:
    """`async with Driver()` takes runs from the queue and from crashed processes, and releases them on exit.

    With `is_command` it takes none, and drives only what it is given.
    """

    def __init__(self, *, is_command: bool = False) -> None:
        self._process = DriverProcess(is_command=is_command)
        self._is_command = is_command
        self._writer = Writer(self._process.id)
        self.resources = ProcessResources()
        self._host = ProcessHost(self._process.id)
        self._claiming = not is_command
        self._held: dict[HeldRun, asyncio.Task[None]] = {}
        self._wake = asyncio.Event()
        self._poll_lock = asyncio.Lock()
        self._idle_polls = 0
        self._next_recovery_at = 0.0
        self._background_tasks: list[asyncio.Task[Any]] = []
        self._jobs: dict[Job, asyncio.Task[None]] = {}
        self._stopping = asyncio.Event()

    @property
    def id(self) -> str:
        return self._process.id

    async def __aenter__(self) -> Self:
        self._process.start()
        feed().on_change.append(self._on_change)
        self._background_tasks = [spawn(self._writer.run()), spawn(self._poll_forever())]
        jobs = (job for job in JOBS if job.in_commands or not self._is_command)
        self._jobs = {job: spawn(job.repeat(self, self._stopping)) for job in jobs}
        self._background_tasks += self._jobs.values()
        if self._claiming:
            self._background_tasks.append(spawn(in_database(driver_started.send_robust, Driver)))
        return self

    async def __aexit__(self, *exception: object) -> None:
        """Let the steps in progress end, for a while. Another process continues the rest from their logs."""
        async with self._poll_lock:
            serving, self._claiming = self._claiming, False
        for held_run in self._held:
            held_run.drain()
        if tasks := list(self._held.values()):
            if serving:
                logger.warning("Letting the steps in progress end, for up to %s s.", DRAIN_SECONDS)
            await asyncio.wait(tasks, timeout=DRAIN_SECONDS)
        feed().on_change.remove(self._on_change)
        self._stopping.set()
        if last_calls := [task for job, task in self._jobs.items() if job.at_exit]:
            await asyncio.wait(last_calls, timeout=LAST_JOBS_SECONDS)
        for task in (*tasks, *self._background_tasks):
            task.cancel()
        await asyncio.gather(*tasks, *self._background_tasks, return_exceptions=True)
        await close_connections()
        await close_tool_connections()
        compute.stop()
        outages.give_up(self)
        with outages.suppressed():  # Then this process is found dead, as after a crash.
            await in_writer(claims.leave, self._process)

    async def beat(self) -> None:
        """What is reserved for a driver with no heartbeat yet would be taken by another."""
        await in_writer(self._process.beat)

    async def drive(self, make_run: Callable[[str], Run]) -> Run:
        """Start driving the run that `make_run` stores under this driver's id."""
        async with self._poll_lock:
            await self.beat()
            run = await in_database(make_run, self._process.id)
            await in_writer.with_retries(claims.reserve, self._process, run)
            self._start(run)
        return run

    def _on_change(self, has_ended: bool) -> None:
        """The slot that a run frees matters only if another is waiting for one."""
        if self._process.saw_waiting_runs or not has_ended:
            self._wake.set()

    def _start(self, run: Run) -> None:
        held_run = HeldRun(run, self._writer, self.resources, self._host)
        self._held[held_run] = task = spawn(self._drive(held_run))
        task.add_done_callback(lambda _: self._held.pop(held_run))

    async def _drive(self, held_run: HeldRun) -> None:
        await held_run.drive()
        if reason := held_run.hold_reason:
            logger.warning("Run %s is left for another process. %s", held_run.run.id, reason)
            await in_writer.with_retries(claims.put_on_hold, self._process, held_run.run, reason)
            await announce({held_run.run.id: Notice()})

    async def _poll_forever(self) -> None:
        while True:
            try:
                async with self._poll_lock:
                    with outages.suppressed(), outages.watching(self):
                        await self._poll()
            except Exception:
                logger.exception("The driver could not poll the database; it will try again.")
            woken = await set_within(self._wake, POLL_SECONDS)
            self._idle_polls = 0 if woken else self._idle_polls + 1

    async def _poll(self) -> None:
        driving = {(held_run.run.id, held_run.run.epoch): held_run for held_run in self._held}
        held, claimed = await in_writer(self._sync_with_database, set(driving))
        for claim in driving.keys() & held:
            if held[claim]:
                driving[claim].journal.aborted.set()
        for run in claimed:
            self._start(run)
        if claimed:
            await announce({run.id: Notice(change=Change.CLAIM) for run in claimed})

    def _sync_with_database(self, driving: set[Claim]) -> tuple[dict[Claim, bool], list[Run]]:
        """Whether to abort each run that the database says is ours, and the runs newly claimed."""
        process = self._process
        process.polled_at = time.monotonic()
        held = claims.aborts_requested(process.id)
        if driving:
            self._host.settings.renew()
        if idle := [run_id for run_id, _ in held.keys() - driving]:
            claims.release(process, idle)
        if self._is_command and self._host.is_reserving:
            claims.recover_crashed_runs(process)  # With no server, nobody else would end their reservations.
        if not self._claiming:
            return held, claims.claim_reserved(process) if self._is_command else []
        if self._idle_polls % POLLS_PER_SEARCH:
            return held, []
        if process.polled_at >= self._next_recovery_at:  # A busy driver is woken far more often.
            self._next_recovery_at = process.polled_at + POLL_SECONDS
            claims.recover_crashed_runs(process)
        return held, claims.claim_next(process, self._choose)

    def _choose(self, due: list[str]) -> list[str]:
        """Which of the runs that are due to claim. It is called in the claim's transaction."""
        return due
