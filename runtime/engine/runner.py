"""The engine. A run is its event log.

The runner changes a run only by emitting an event, and decides what to do next only from the fold of the events so
far. So starting, resuming, recovering from a crash and going on from a fork are one thing: fold the log, and drive.
To pause is to emit one more event and return.

What is decided is in pure modules beside this one (`opening`, `prompts`, `gates`, `closing`, `endings`). This one
holds only the order of things, and the waiting.
"""

import asyncio
from contextlib import suppress

from runtime.engine import closing, debugger, endings, instances, loops, opening, replay, writes
from runtime.engine.billing import close_attempts
from runtime.engine.calls import StepCalls
from runtime.engine.live_log import LiveLog
from runtime.engine.ports import Journal, Library, MissingLadderError
from runtime.engine.state import RunState, Visit
from runtime.providers.catalog import Catalog


class Runner:
    """Drives one run until it pauses or ends. With a `recording` it is a replay, which never pauses."""

    def __init__(
        self,
        state: RunState,
        journal: Journal,
        library: Library,
        catalog: Catalog,
        recording: replay.Recording | None = None,
    ) -> None:
        self.log = LiveLog(state, journal)
        self._state, self._journal, self._library = state, journal, library
        self._catalog, self._recording = catalog, recording
        self._calls_deadline: asyncio.Timeout | None = None
        self._draining = False

    async def drive(self) -> None:
        """A failure of the journal ends the calls in flight and comes out in an `ExceptionGroup`."""
        async with asyncio.TaskGroup() as group:
            chores = [group.create_task(chore) for chore in (self.log.keep_committing(), self._watch_for_abort())]
            while not self._at_rest():
                await self._advance()
            await self.log.commit()
            for chore in chores:
                chore.cancel()

    def drain(self) -> None:
        """Return from `drive` before the next step, leaving the run for another runner."""
        self._draining = True

    def _at_rest(self) -> bool:
        state = self._state
        stopping = state.pause is not None or (self._draining and not state.instance.open)
        return state.ending is not None or (stopping and not self._journal.aborted.is_set())

    async def _advance(self) -> None:
        state, instance = self._state, self._state.instance
        if self._ended_from_outside():
            return
        if writes.needs_slates(state):
            await self._load_slates()
        elif instance.handing_off:
            await self._hand_off()
        elif instance.open and (instance.open.troubled or instance.redirect):
            if not self._intervene():
                closing.settle(self.log, instance.open)
        elif instance.open:
            await self._run_step(instance.open)
        elif not loops.at_a_step(instance):
            loops.turn(self.log)
        elif not self._intervene():
            await self._arrive()

    async def _arrive(self) -> None:
        state = self._state
        if not self._recording and (reason := debugger.reason_to_pause(state, self._journal.controls)):
            debugger.pause(self.log, reason)
        elif hit := endings.hop_ceiling(state, f'Step "{state.instance.cursor}"'):
            endings.hit_ceiling(self.log, hit)
        elif why := self._journal.allowance_spent:
            endings.hit_ceiling(self.log, endings.CeilingHit("maxSpend", why, "Ask an operator to raise the limit."))
        else:
            await self.log.commit(opening.start_events(state))

    async def _run_step(self, visit: Visit) -> None:
        log, recording = self.log, self._recording
        if not recording and self._journal.controls.pause_request == "recovered":
            return debugger.pause(log, "recovered")
        opening.plan(log, visit)
        calls = StepCalls(log, self._catalog, recording)
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as self._calls_deadline:
                await calls.make(visit)
        self._calls_deadline = None

        # In a replay, a call may be unanswered because a person edited its prompt in the middle of the step.
        if calls.unrecorded and self._intervene():
            return None
        differing = [call for call in calls.unrecorded if call.recorded is not None]
        if not differing and self._ended_from_outside():
            return None
        if calls.unrecorded:
            close_attempts(log, self._catalog, "aborted")
            return replay.diverge(log, (differing or calls.unrecorded)[0])
        if hit := calls.ceiling:
            return endings.hit_ceiling(log, hit)
        hold = recording.had_trouble(self._state, visit) if recording else self._journal.controls.pause_on_trouble
        closing.close_step(log, visit, calls.missing, hold_trouble=hold)
        if visit.troubled and not recording:
            debugger.pause(log, "trouble")
        return None

    async def _load_slates(self) -> None:
        stored = self._recording.stored_files(self._state) if self._recording else None
        if stored is None:
            stored = await self._library.stored_files(self._state.instance.program.id)
        writes.load_slates(self.log, stored)

    async def _hand_off(self) -> None:
        within = self._state.instance.program
        _, jump = instances.pending_handoff(self._state)
        recorded = self._recording.handoffs.get((within.id, jump.ladder_id)) if self._recording else None
        try:
            instances.hand_off(self.log, recorded or await self._library.find(jump.ladder_id or "", within))
        except MissingLadderError as missing:
            instances.fail_handoff(self.log, str(missing))

    def _intervene(self) -> bool:
        return self._recording is not None and self._recording.intervene(self.log)

    def _ended_from_outside(self) -> bool:
        """End the run if a person has aborted it, or if this is where its recording was ended."""
        halt = self._recording.halt(self._state) if self._recording else None
        if not (halt or self._journal.aborted.is_set()):
            return False
        close_attempts(self.log, self._catalog, "aborted")
        if halt:
            replay.repeat_halt(self.log, halt)
        else:
            endings.abort(self.log)
        return True

    async def _watch_for_abort(self) -> None:
        await self._journal.aborted.wait()
        if self._calls_deadline:
            self._calls_deadline.reschedule(0)
