"""One run in this process, from its claim until it pauses, ends or is lost."""

import logging

from django.db import InterfaceError, OperationalError

from runtime.engine import debugger, endings
from runtime.engine.billing import close_attempts
from runtime.engine.replay import Recording
from runtime.engine.runner import Runner
from runtime.engine.state import RunState
from runtime.events import RunError
from runtime.providers.catalog import Catalog
from studio.providers.catalog import catalog
from studio.runs.driving.ports import DatabaseJournal, DatabaseLibrary
from studio.runs.driving.writer import RunLostError, Writer
from studio.runs.logs import load_state, read_outcomes
from studio.runs.models import Run, Trigger
from studio.runs.signals import run_ended
from studio.runs.threads import in_database

logger = logging.getLogger(__name__)


class Drive:
    def __init__(self, run: Run, writer: Writer) -> None:
        self.run, self._writer = run, writer
        self.journal = DatabaseJournal(run, writer)
        self._runner: Runner | None = None

    async def go(self) -> None:
        """If this returns with the run still held, the driver's next round releases it to be recovered."""
        try:
            await self._drive()
        except* (RunLostError, OperationalError, InterfaceError) as stopped:
            logger.warning("Let go of %s, which goes on from its last event: %r", self.run.id, stopped.exceptions[0])
        except* Exception:
            logger.exception("Run %s met a fault in the studio.", self.run.id)
            await self._fail()

    def drain(self) -> None:
        if self._runner:
            self._runner.drain()

    async def _drive(self, failure: str | None = None) -> None:
        run = self.run
        state, providers, recording = await in_database(_load, run, with_recording=failure is None)
        runner = self._runner = Runner(state, self.journal, DatabaseLibrary(run, state), providers, recording)
        held = self.journal.controls.pause_request == "recovered"
        if run.trigger == Trigger.REPLAY and (held or recording is None):
            failure = failure or "This replay was interrupted, or the run that it repeats was deleted. Start it again."
        if failure:
            close_attempts(runner.log, providers, "crash")
            endings.end_early(runner.log, RunError(message=failure, code="failed"))
        elif run.interrupted_at:
            debugger.recover(runner.log, providers, going_on=not held)
        await runner.drive()
        if state.ending:
            await in_database(run_ended.send_robust, Run, run_id=run.id)

    async def _fail(self) -> None:
        """End the run from its stored log, since trying again would meet the same fault."""
        still_ours = Run.objects.filter(id=self.run.id, epoch=self.run.epoch).exclude(driver="").select_related("user")
        if run := await in_database(still_ours.first):
            await Drive(run, self._writer)._drive(
                "The studio met a fault of its own; the server's log has the details. Fork the run to go on."
            )


def _load(run: Run, *, with_recording: bool) -> tuple[RunState, Catalog, Recording | None]:
    recorded = run.parent_id if with_recording and run.trigger == Trigger.REPLAY else None
    recording = Recording(read_outcomes(recorded), live=run.live) if recorded else None
    return load_state(run), catalog(), recording
