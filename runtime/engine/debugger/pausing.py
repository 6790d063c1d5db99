"""Pausing and resuming. A pause is one event; after it, nothing of the run stays in memory."""

from collections.abc import Iterable

from runtime.engine.actions import Action, PlanStep, ResolveStep, RunStep, StartStep, StopAtCeiling
from runtime.engine.calls.billing import close_attempts
from runtime.engine.flow.endings import end_early
from runtime.engine.ports import Breakpoint, Controls, GivenAnswer, Journal
from runtime.engine.starting import RefusedError
from runtime.engine.state import Node, RunState, ToolUse, Visit
from runtime.engine.state.log import Log
from runtime.events import (
    FORMAT,
    CursorMoved,
    FormatChanged,
    PauseReason,
    PipelineResumed,
    RunError,
    StepPaused,
    ToolOutcome,
)
from runtime.ladder import Ladder, suggest
from runtime.ladder.limits import MAX_LOG_CHARACTERS
from runtime.providers.catalog import Catalog

WAITING_FOR_ANSWER = "This run is waiting for a person's answer, and resumes by itself once it has one."


class LiveDebugger:
    """Pauses a run where its controls ask."""

    can_ask = True
    simulates_tools = False

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def before(self, log: Log, action: Action) -> bool:
        state, controls = log.state, self._journal.controls
        reason: PauseReason | None = None
        match action:
            case StartStep() | StopAtCeiling():
                reason = _reason_to_pause(state, controls)
            case PlanStep() | RunStep() if controls.pause_request == "recovered":
                reason = "recovered"
            case ResolveStep() if not state.instance.has_paused_here:
                reason = "trouble"
        if reason:
            pause(log, reason)
        elif state.format < FORMAT and isinstance(action, StartStep | ResolveStep):
            # Here, and never in the middle of a step, a replay can make the same change.
            log.emit(FormatChanged(format=FORMAT, log_limit=state.size + MAX_LOG_CHARACTERS))
        return reason is not None

    def after_calls(self, log: Log) -> bool:
        return False

    def holds_trouble(self, state: RunState, visit: Visit) -> bool:
        return self._journal.controls.pause_on_trouble

    def stops_at_tools(self, state: RunState, visit: Visit) -> bool:
        return any(
            each.tools and each.step_id in (visit.step.id, visit.group_id) and each.loop_index in (None, visit.loop)
            for each in self._journal.controls.breakpoints
        )

    def recorded_result(self, state: RunState, key: str) -> ToolOutcome | None:
        return state.inherited_results.get(key)

    def may_run_tool(self, visit: Visit, node: Node, use: ToolUse) -> bool:
        return True

    def given_answer(self, state: RunState, visit: Visit) -> GivenAnswer | None:
        return None

    def note_unanswered(self, visit: Visit, node: Node, what: str) -> None:
        raise AssertionError("A live run can always ask.")


def _reason_to_pause(state: RunState, controls: Controls) -> PauseReason | None:
    """Why the run should stop before the step at its cursor."""
    instance = state.instance
    if instance.has_paused_here:
        return controls.pause_request
    threshold = controls.pause_above_usd
    if threshold is not None and (state.spend_at_pause or 0) <= threshold < state.spend.priced:
        return "spend"
    positions = instance.ladder.positions
    here = positions[instance.cursor or ""]
    before_steps = (each for each in controls.breakpoints if not each.tools)
    if any(positions.get(b.step_id) == here and b.loop_index in (None, instance.loop) for b in before_steps):
        return "breakpoint"
    return controls.pause_request or ("step" if controls.stepping else None)


def pause(log: Log, reason: PauseReason, message: str | None = None) -> None:
    instance = log.state.instance
    if instance.open:
        asking = [member for member in instance.open.members if reason == "input" and member.having("asking")]
        visit = next(iter(instance.open.troubled or asking), instance.open)
        step_id, number = visit.step.id, visit.number
    else:
        step_id = instance.cursor or ""
        number = instance.visits[instance.loop, step_id] + 1
    index = instance.ladder.positions[step_id]
    log.emit(
        StepPaused(
            loop_index=instance.loop, step_index=index, step_id=step_id, visit=number, reason=reason, message=message
        )
    )


def pause_blocked(log: Log, reason: str) -> None:
    pause(log, "blocked", reason)


def fail_blocked(log: Log, reason: str) -> None:
    """For a replay, which cannot pause."""
    end_early(log, RunError(message=reason, code="failed"))


def resume(log: Log, at: str | None = None, by: str | None = None) -> None:
    state, paused = log.state, log.state.pause
    if paused is None:
        raise RefusedError("The run is not paused.")
    if paused.reason == "input":
        raise RefusedError(WAITING_FOR_ANSWER)
    if at is not None:
        _check_destination(state.instance.ladder, at)
    step_id = at or paused.step_id
    visit = state.instance.visits[paused.loop_index, at] + 1 if at else paused.visit
    log.emit(PipelineResumed(loop_index=paused.loop_index, step_id=step_id, visit=visit, reason="resumed", by=by))
    if at is not None and (state.instance.open or at != state.instance.cursor):
        move(log, at)


def move(log: Log, step_id: str, recorded_seq: int | None = None) -> None:
    instance = log.state.instance
    _check_destination(instance.ladder, step_id)
    visit = instance.visits[instance.loop, step_id] + 1
    log.emit(CursorMoved(loop_index=instance.loop, step_id=step_id, visit=visit, recorded_seq=recorded_seq))


def recover(log: Log, catalog: Catalog, *, going_on: bool = True) -> None:
    """Recover a run whose process stopped. The nodes that were in flight will start a new attempt."""
    close_attempts(log, catalog, "crash")
    if going_on:
        instance = log.state.instance
        visit = instance.open.number if instance.open else None
        log.emit(
            PipelineResumed(loop_index=max(instance.loop, 0), step_id=instance.cursor, visit=visit, reason="recovered")
        )


def check_breakpoints(ladder: Ladder, breakpoints: Iterable[Breakpoint]) -> None:
    """Refuse one that can never be reached. Once a ladder can hand off, any step's name may be meant."""
    steps = ladder.steps_by_id
    if ladder.handoff_targets:
        return
    for step_id in (each.step_id for each in breakpoints if each.step_id not in steps):
        raise RefusedError(f'A breakpoint names "{step_id}", which is not a step.{suggest(step_id, list(steps))}')


def _check_destination(ladder: Ladder, step_id: str) -> None:
    if step_id not in ladder.positions:
        choices = suggest(step_id, [step.id for step in ladder.steps])
        raise RefusedError(f'Cannot resume at "{step_id}", which is not a step of "{ladder.name}".{choices}')
    if (top := ladder.steps[ladder.positions[step_id]]).id != step_id:
        raise RefusedError(f'"{step_id}" is in a group. Resume at the group, "{top.id}".')
