"""One run in this process, from its claim until it pauses, ends or is lost."""

import logging
import time
from collections.abc import Awaitable
from contextlib import closing
from functools import partial
from typing import Protocol

from django.utils.module_loading import import_string

from runtime.engine.calls.billing import close_attempts
from runtime.engine.debugger import pausing
from runtime.engine.debugger.recording import Recording
from runtime.engine.flow import endings
from runtime.engine.ports import Journal
from runtime.engine.runner import Runner
from runtime.engine.state import RunState
from runtime.engine.wiring import Ports, runner_for
from runtime.events import Event, PipelineComplete, RunError
from runtime.events.envelope import timestamp
from studio.runs.driving.crashes import CRASHES_BEFORE_FAILURE
from studio.runs.driving.host import ProcessHost, RunHost
from studio.runs.driving.limits import SpendLimit
from studio.runs.driving.ports import DatabaseJournal, DatabaseLibrary
from studio.runs.driving.resources import ProcessResources, RunResources
from studio.runs.driving.writer import RunLostError, Writer
from studio.runs.models import Run, Trigger
from studio.runs.signals import run_ended
from studio.runs.storage.reading import NewerLog, load_state, read_outcomes
from studio.runs.storage.threads import in_database, in_large_writer, in_writer

INTERNAL_ERROR = "Internal error. The server's log has the details. Fork the run to continue."
UNREADABLE = "The studio cannot read this run's log; the server's log may have the details. Start a new run."
logger = logging.getLogger(__name__)


class TrialPorts(Protocol):
    @property
    def cap(self) -> SpendLimit: ...

    def adjust(self, journal: Journal, ports: Ports) -> Ports: ...


class HeldRun:
    def __init__(self, run: Run, writer: Writer, shared: ProcessResources, host: ProcessHost) -> None:
        self.run, self._writer, self._shared, self._host = run, writer, shared, host
        self.journal = DatabaseJournal(run, writer)
        self.hold_reason: str | None = None
        """Set if a newer version wrote the log. Nothing has been appended, and the run should be handed back."""
        self._runner: Runner | None = None
        self._draining = False
        self._claimed_at = time.monotonic()

    async def drive(self) -> None:
        """A run that hits an internal error is failed, since another try would hit it again."""
        readable = self.run.crashes_caused < CRASHES_BEFORE_FAILURE
        if not (readable and (await self._succeeds(self._drive()) or await self._succeeds(self._fail()))):
            await self._succeeds(self._fail_without_log())

    def drain(self) -> None:
        self._draining = True
        if self._runner:
            self._runner.drain()

    async def _succeeds(self, work: Awaitable[None]) -> bool:
        succeeded = True
        try:
            await work
        except* RunLostError:
            logger.warning("Another process has taken %s over.", self.run.id)
        except* NewerLog as newer:
            self.hold_reason = str(newer.exceptions[0])
        except* Exception:
            logger.exception("Internal error in run %s.", self.run.id)
            succeeded = False
        return succeeded

    async def _drive(self, failure: str | None = None) -> None:
        run = self.run
        state, recording, trial = await in_database.with_retries(_load, run, only_state=failure is not None)
        host = RunHost(self._host, run, trial.cap if trial else None)
        await host.load(self._claimed_at)
        providers = host.catalog
        library, resources = DatabaseLibrary(run, state), RunResources(self._shared, run.user_id)
        adjust = partial(trial.adjust, self.journal) if trial else None
        runner = self._runner = runner_for(
            state, self.journal, library, providers, recording, resources, host, host.toolbox(state), adjust
        )
        held = self.journal.controls.pause_request == "recovered"
        if run.trigger == Trigger.REPLAY and (held or recording is None):
            failure = failure or "This replay was interrupted, or the run that it repeats was deleted. Start it again."
        if failure:
            close_attempts(runner.log, providers, "crash")
            endings.end_early(runner.log, RunError(message=failure, code="failed"))
        elif run.interrupted_at:
            pausing.recover(runner.log, providers, going_on=not held)
        if run.reserved_usd and not state.ending:  # Left by the last holder, whose calls have now been billed.
            await runner.log.commit()
            await host.release(None)
        if self._draining:
            runner.drain()
        with closing(resources), closing(host):
            await runner.drive()
        if state.ending and not run.experiment_id:
            await in_database(run_ended.send_robust, Run, run=run)

    async def _fail(self) -> None:
        """End the run from its stored log."""
        await HeldRun(await self._as_stored(), self._writer, self._shared, self._host)._drive(INTERNAL_ERROR)

    async def _fail_without_log(self) -> None:
        """End the run from its row alone, which leaves its open steps unclosed."""
        run = await self._as_stored()
        ending = PipelineComplete(
            status="failed", output=None, usage=run.usage, cost_usd=run.cost_usd, error=UNREADABLE
        )
        payloads = enumerate([RunError(message=UNREADABLE, code="failed"), ending], run.last_seq + 1)
        events = [Event(seq, run.id, run.id, timestamp(), data) for seq, data in payloads]
        await DatabaseJournal(run, self._writer).commit(RunState(run.id, events[-1].seq, ending=ending), events, ())

    async def _as_stored(self) -> Run:
        run = self.run
        still_held = Run.objects.held_by(run.driver).filter(id=run.id, epoch=run.epoch).select_related("user")
        # Through both writers' threads, so that it comes after any commit that the error left under way.
        await in_large_writer(lambda: None)
        if stored := await in_writer.with_retries(still_held.first):
            return stored
        raise RunLostError


def _load(run: Run, *, only_state: bool) -> tuple[RunState, Recording | None, TrialPorts | None]:
    recording = trial = None
    if run.trigger == Trigger.REPLAY and run.parent_id and not only_state:
        recording = Recording(read_outcomes(run.parent_id), live=run.live)
    if run.experiment_id and not only_state:
        trial = import_string("studio.experiments.ports.load_ports")(run)  # By its path: experiments build on runs.
    return load_state(run), recording, trial
