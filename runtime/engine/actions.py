"""The state machine: what a run does next, from its state alone."""

from dataclasses import dataclass
from typing import assert_never

from runtime.engine.flow import answers, children, endings
from runtime.engine.slates.writes import needs_slates
from runtime.engine.state import RunState, Visit
from runtime.engine.state.log import Log
from runtime.engine.steps import completion, planning
from runtime.engine.tools.specs import needs_tools
from runtime.events import LoopComplete, LoopStart, Program


@dataclass(frozen=True, slots=True)
class Stop:
    """The run has paused or ended."""


@dataclass(frozen=True, slots=True)
class LoadSlates:
    ladder_id: str


@dataclass(frozen=True, slots=True)
class LoadTools:
    program: Program


@dataclass(frozen=True, slots=True)
class HandOff:
    target: str
    within: Program


@dataclass(frozen=True, slots=True)
class StartLoop:
    index: int


@dataclass(frozen=True, slots=True)
class EndLoop:
    index: int


@dataclass(frozen=True, slots=True)
class EndInstance:
    """It has run all its loops."""


@dataclass(frozen=True, slots=True)
class StartStep:
    step_id: str


@dataclass(frozen=True, slots=True)
class StopAtCeiling:
    """In place of the next step's start."""

    hit: endings.CeilingHit


@dataclass(frozen=True, slots=True)
class StopAtLogLimit:
    """In place of the next call or step."""


@dataclass(frozen=True, slots=True)
class PlanStep:
    visit: Visit


@dataclass(frozen=True, slots=True)
class RunStep:
    """Make the calls that the step still owes, and close it."""

    visit: Visit


@dataclass(frozen=True, slots=True)
class WaitForAnswers:
    """The step is waiting only for people's answers."""


@dataclass(frozen=True, slots=True)
class ResolveStep:
    """Close a step that was held open by trouble, or that a person has left for another."""

    visit: Visit


LocalAction = StartLoop | EndLoop | EndInstance | StartStep | StopAtCeiling | StopAtLogLimit | PlanStep | ResolveStep
"""Those that need nothing but the state, so that a preview can rehearse them."""
Action = Stop | LoadSlates | LoadTools | HandOff | RunStep | WaitForAnswers | LocalAction


def next_action(state: RunState) -> Action:
    """The first rule that holds wins."""
    instance = state.instance
    if state.ending or state.pause:
        return Stop()
    if needs_slates(state):
        return LoadSlates(instance.program.id)
    if needs_tools(state):
        return LoadTools(instance.program)
    if instance.handing_off:
        _, jump = children.pending_handoff(state)
        return HandOff(jump.ladder_id or "", instance.program)
    if visit := instance.open:
        if visit.troubled or instance.redirect:
            return ResolveStep(visit)
        if state.log_is_full and visit.owes_calls:
            return StopAtLogLimit()
        if visit.requests and not visit.owes_calls:
            return WaitForAnswers()
        return RunStep(visit) if all(member.planned for member in visit.members) else PlanStep(visit)
    if not instance.in_loop:
        return StartLoop(instance.loop + 1) if instance.loop + 1 < instance.max_loops else EndInstance()
    if instance.cursor is None:
        return EndLoop(instance.loop)
    if state.log_is_full:
        return StopAtLogLimit()
    if hit := endings.hop_ceiling(state, f'Step "{instance.cursor}"'):
        return StopAtCeiling(hit)
    return StartStep(instance.cursor)


def is_at_a_step(action: Action) -> bool:
    """Whether a run that is about to do this has a step to pause at."""
    return isinstance(action, StartStep | StopAtCeiling | PlanStep | RunStep | ResolveStep)


def perform(log: Log, action: LocalAction) -> None:
    match action:
        case StartLoop(index):
            log.emit(LoopStart(loop_index=index))
        case EndLoop(index):
            log.emit(LoopComplete(loop_index=index))
        case EndInstance():
            answers.finish_instance(log)
        case StartStep():
            log.emit(*planning.start_events(log.state))
        case StopAtCeiling(hit):
            endings.hit_ceiling(log, hit)
        case StopAtLogLimit():
            endings.fail_at_log_limit(log)
        case PlanStep(visit):
            planning.plan(log, visit)
        case ResolveStep(visit):
            completion.resolve_step(log, visit)
        case _:
            assert_never(action)
