"""The engine. A run is its event log.

The runner changes a run only by emitting an event, and decides what to do next only from the fold of the events so
far. So starting, resuming, recovering from a crash and going on from a fork are one thing: fold the log, and drive.
To pause is to emit one more event and return.

`actions.next_action` decides. This module holds only the waiting: for replies, for the library and for commits.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from runtime.engine import actions
from runtime.engine.calls.billing import close_attempts
from runtime.engine.calls.host import Host
from runtime.engine.calls.replies import ReplySource
from runtime.engine.calls.step_calls import StepCalls
from runtime.engine.debugger.pausing import pause, pause_blocked
from runtime.engine.flow import children, endings
from runtime.engine.ports import Debugger, Journal, Library, MissingLadderError, Resources
from runtime.engine.slates.writes import load_slates
from runtime.engine.state import RunState, Visit
from runtime.engine.state.live_log import LiveLog
from runtime.engine.state.log import Log, TooSlowError
from runtime.engine.steps import completion, planning
from runtime.engine.steps.effort import may_be_slow
from runtime.engine.tools.specs import load_tools
from runtime.events import Program, RunError
from runtime.tools.port import Toolbox, ToolUnavailableError


class Runner:
    """Drives one run until it pauses or ends. `wiring.runner_for` chooses its ports."""

    def __init__(
        self,
        state: RunState,
        journal: Journal,
        library: Library,
        host: Host,
        replies: ReplySource,
        debugger: Debugger,
        resources: Resources,
        toolbox: Toolbox,
        when_blocked: Callable[[Log, str], None] = pause_blocked,
    ) -> None:
        self.log = LiveLog(state, journal)
        self._state, self._journal, self._library = state, journal, library
        self._host, self._replies, self._debugger = host, replies, debugger
        self._resources, self._toolbox, self._when_blocked = resources, toolbox, when_blocked
        self._calls_deadline: asyncio.Timeout | None = None
        self._draining = False

    async def drive(self) -> None:
        """A failure of the journal ends the calls in flight and comes out in an `ExceptionGroup`."""
        async with asyncio.TaskGroup() as group:
            background = [group.create_task(job) for job in (self.log.keep_committing(), self._watch_for_abort())]
            while await self._advance():
                pass
            await self.log.commit()
            for task in background:
                task.cancel()

    def drain(self) -> None:
        """Return from `drive` before the next step, leaving the run for another runner."""
        self._draining = True

    async def _advance(self) -> bool:
        """Do the next thing, and say whether there was one."""
        await self._host.refresh()
        self._abort_if_asked()
        action = actions.next_action(self._state)
        if isinstance(action, actions.Stop) or (self._draining and not self._state.instance.open):
            return False
        if self._debugger.before(self.log, action):
            return True
        match action:
            case actions.LoadSlates(ladder_id):
                load_slates(self.log, await self._library.stored_files(ladder_id))
            case actions.LoadTools(program):
                await self._load_tools(program)
            case actions.WaitForAnswers():
                pause(self.log, "input")
            case actions.HandOff():
                await self._hand_off(action)
            case actions.StartStep():
                await self._start_step()
            case actions.RunStep(visit):
                await self._run_step(visit)
            case actions.PlanStep(visit) | actions.ResolveStep(visit):
                await self._work_on(visit, partial(actions.perform, action=action))
            case actions.EndInstance() if len(self._state.stack) > 1 and (parent := self._state.stack[-2].open):
                await self._work_on(parent, partial(actions.perform, action=action))
            case _:
                actions.perform(self.log, action)
        return True

    async def _load_tools(self, program: Program) -> None:
        try:
            self.log.emit(await load_tools(program, self._toolbox))
        except ToolUnavailableError as error:
            endings.end_early(self.log, RunError(message=f"{program.id} cannot run. {error}", code="tools"))

    async def _hand_off(self, action: actions.HandOff) -> None:
        try:
            children.hand_off(self.log, await self._library.find(action.target, action.within))
        except MissingLadderError as missing:
            children.fail_handoff(self.log, str(missing))

    async def _start_step(self) -> None:
        if why := self._host.why_blocked():
            self._when_blocked(self.log, why)
        else:
            await self.log.commit(planning.start_events(self._state))

    async def _run_step(self, visit: Visit) -> None:
        calls = StepCalls(self.log, self._host.catalog, self._replies, self._resources, self._toolbox, self._debugger)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as self._calls_deadline:
                    await self._resources.keep(self._state.size)
                    await calls.make(visit)
        except* TooSlowError as errors:
            close_attempts(self.log, self._host.catalog, "aborted")
            endings.fail_as_too_slow(self.log, _first(errors))
        self._calls_deadline = None
        if self._state.ending or self._abort_if_asked() or self._debugger.after_calls(self.log):
            return
        if calls.blocked_reason:
            self._when_blocked(self.log, calls.blocked_reason)
        elif hit := calls.ceiling:
            endings.hit_ceiling(self.log, hit)
        elif not (visit.requests or (self._state.log_is_full and visit.owes_calls)):
            hold = self._debugger.holds_trouble(self._state, visit)
            close = partial(completion.close_step, visit=visit, prompt_errors=calls.prompt_errors, hold_trouble=hold)
            await self._work_on(visit, close)

    async def _work_on(self, visit: Visit, work: Callable[[Log], None]) -> None:
        def work_or_fail(log: Log) -> None:
            try:
                work(log)
            except TooSlowError as error:
                endings.fail_as_too_slow(log, error)

        if may_be_slow(self._state, visit):
            await self.log.in_thread(work_or_fail, self._resources)
        else:
            work(self.log)

    def _abort_if_asked(self) -> bool:
        if self._state.ending or not self._journal.aborted.is_set():
            return False
        close_attempts(self.log, self._host.catalog, "aborted")
        endings.abort(self.log)
        return True

    async def _watch_for_abort(self) -> None:
        await self._journal.aborted.wait()
        if self._calls_deadline:
            self._calls_deadline.reschedule(0)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
