"""Starting a child instance, by recursion or by handoff. Children are a stack in the state, never Python calls."""

from typing import Any

from runtime.engine.calls.settings import models_of
from runtime.engine.flow import endings
from runtime.engine.flow.knobs import count_loops, set_knobs
from runtime.engine.starting import RefusedError, check_required_inputs, check_targets
from runtime.engine.state import RunState, Visit
from runtime.engine.state.log import Log
from runtime.engine.steps import gates
from runtime.engine.steps.sources import Reader
from runtime.events import HandoffStart, PipelineStart, Program, RecursionStart, RunError
from runtime.ladder import Jump, JumpAction, suggest
from runtime.ladder.inputs import default_inputs


def recurse(log: Log, visit: Visit) -> None:
    state, parent = log.state, log.state.instance
    if hit := endings.hop_ceiling(state, f'Recursing from step "{visit.step.id}"'):
        return endings.hit_ceiling(log, hit)
    ids = {"parent_instance_id": parent.id, "child_instance_id": state.next_instance_id}
    log.emit(RecursionStart(**visit.place, **ids, depth=parent.depth + 1))
    return _start_child(log, parent.program, visit, knobs=parent.knobs, max_loops=1)


def pending_handoff(state: RunState) -> tuple[Visit, Jump]:
    """The step that is handing off, and its jump."""
    assert state.instance.last is not None
    visit, action = next(gates.leaving(state, state.instance.last))
    assert isinstance(action, JumpAction)
    return visit, action.jump


def hand_off(log: Log, target: Program) -> None:
    state, parent = log.state, log.state.instance
    visit, jump = pending_handoff(state)
    try:
        _check_entry(target, jump)
        check_targets(target.ladder, models_of(target.ladder, state.options, is_top=False))
        check_required_inputs(target.ladder, parent.inputs)
    except RefusedError as refusal:
        return fail_handoff(log, str(refusal))
    if hit := endings.hop_ceiling(state, f'Handing off from step "{visit.step.id}"'):
        return endings.hit_ceiling(log, hit)
    shared = {key: value for key, value in parent.knobs.items() if key in target.ladder.knobs}
    knobs, knob_notes = set_knobs(target.ladder, shared)
    max_loops, loop_notes = count_loops(target.ladder, knobs, None)
    origin = {"loop_index": visit.loop, "from_step_id": visit.step.id, "visit": visit.number}
    log.emit(HandoffStart(**origin, child_instance_id=state.next_instance_id, target_ladder_id=target.id, jump=jump))
    _start_child(log, target, visit, knobs=knobs, max_loops=max_loops, entry_step_id=jump.step_id, passed=parent.passed)
    return log.emit(*knob_notes, *loop_notes)


def fail_handoff(log: Log, why: str) -> None:
    visit, jump = pending_handoff(log.state)
    message = f'Step "{visit.step.id}" cannot hand off to {jump.ladder_id}. {why}'
    endings.end_early(log, RunError(**visit.place, message=message, code="handoff"))


def _check_entry(target: Program, jump: Jump) -> None:
    entries = [step.id for step in target.ladder.steps]
    if jump.step_id and jump.step_id not in entries:
        raise RefusedError(f'It has no step "{jump.step_id}" to start at.{suggest(jump.step_id, entries)}')


def _start_child(log: Log, program: Program, visit: Visit, **settings: Any) -> None:
    state = log.state
    context = Reader(state, visit).source("output")
    defaults = {key: text for key, text in default_inputs(program.ladder).items() if key not in state.instance.inputs}
    log.emit(
        PipelineStart(
            **settings,
            ceilings=state.ceilings,
            ladder_id=program.id,
            version=program.version,
            depth=state.instance.depth + 1,
            inputs=defaults | {"context": context.text if context else ""},
            format=state.format,
            program=None if (program.id, program.version) in state.programs else program,
        )
    )
