"""How instances end: with an answer, or all at once by an abort, a failure or a ceiling."""

from dataclasses import dataclass
from typing import Any

from runtime.engine.state import Instance, Node, RunState, Visit
from runtime.engine.state.log import Log
from runtime.events import (
    CallsEnded,
    Ceiling,
    Divergence,
    HandoffComplete,
    PipelineComplete,
    RecursionComplete,
    RunError,
    Status,
    StepComplete,
)
from runtime.ladder.limits import MAX_LOG_CHARACTERS


@dataclass(frozen=True, slots=True)
class CeilingHit:
    ceiling: Ceiling
    what: str
    """What could not start."""
    hint: str
    """The change that would let it start."""


def hop_ceiling(state: RunState, what: str) -> CeilingHit | None:
    limit = state.ceilings.max_hops
    if state.hops < limit:
        return None
    return CeilingHit("maxHops", f"{what} would pass maxHops ({limit}).", f"Raise maxHops to at least {limit + 1}.")


def tool_ceiling(state: RunState, visit: Visit) -> CeilingHit | None:
    limit = state.ceilings.max_tool_calls
    if state.tool_calls < limit:
        return None
    what = f'Step "{visit.step.id}" would pass maxToolCalls ({limit}).'
    return CeilingHit("maxToolCalls", what, f"Raise maxToolCalls to at least {limit + 1}.")


def end_instance(log: Log, status: Status, answer: Node | None, **details: Any) -> None:
    """End the innermost instance, and tell its parent."""
    child = log.state.instance
    spend, output = child.spend, answer and answer.output
    details["ending"] = answer.ending if answer else "whole"
    log.emit(PipelineComplete(status=status, output=output, usage=spend.usage, cost_usd=spend.cost, **details))
    if log.state.ending:
        return
    parent = log.state.instance
    if visit := parent.open:
        log.emit(
            RecursionComplete(
                **visit.place,
                parent_instance_id=parent.id,
                child_instance_id=child.id,
                depth=child.depth,
                output=None if details.get("ceiling") or status != "completed" else output,
                node_number=visit.survivors[0].number,
                ending=details["ending"],
            )
        )
    else:
        log.emit(HandoffComplete(child_instance_id=child.id, target_ladder_id=child.program.id, output=output))


def abort(log: Log) -> None:
    end_early(log, RunError(message="The run was aborted on request.", code="aborted"))


def fail_at_log_limit(log: Log) -> None:
    message = (
        f"This run's log has reached its limit of {MAX_LOG_CHARACTERS >> 20} MiB. "
        "Use fewer loops or nodes, or write less to the slate."
    )
    end_early(log, RunError(message=message, code="log_limit"))


def fail_as_too_slow(log: Log, error: BaseException) -> None:
    """The work has no result, and to go on would mean making one up."""
    place = _stopping_place(log.state.instance)
    message = f'Step "{place["step_id"]}" failed. {error} Simplify its patterns and schemas, or shorten its texts.'
    end_early(log, RunError(**place, message=message, code="failed"))


def end_early(log: Log, error: RunError, divergence: Divergence | None = None) -> None:
    """Abort or fail the whole run, from whatever depth."""
    _keep_finished_nodes(log)
    log.emit(error)
    status: Status = "aborted" if error.code in ("aborted", "gate", "rejected") else "failed"
    answer = None
    while not log.state.ending:
        instance = log.state.instance
        # In a ladder with reviews, the run may have ended before anyone approved the output.
        if (answer is None or not instance.handing_off) and not log.state.asks_people:
            answer = instance.answer
        _cut_open_step(log)
        end_instance(log, status, answer, error=error.message, divergence=divergence)


def hit_ceiling(log: Log, hit: CeilingHit) -> None:
    """End the whole run with the best output so far."""
    _keep_finished_nodes(log)
    step_id, output = _best_output(log.state)
    outcome = (
        f'The answer is the best output so far, from step "{step_id}".'
        if step_id
        else f"There is no output yet. {hit.hint}"
    )
    error = RunError(
        **_stopping_place(log.state.instance),
        message=f"{hit.what} {outcome}",
        code="ceiling",
        ceiling_exceeded=True,
        ceiling=hit.ceiling,
        output_step_id=step_id,
    )
    log.emit(error)
    while not log.state.ending:
        _cut_open_step(log)
        if output is None:
            end_instance(log, "failed", None, ceiling=hit.ceiling, error=error.message)
        else:
            end_instance(log, "completed", output, ceiling=hit.ceiling)


def _stopping_place(instance: Instance) -> dict[str, Any]:
    """The step that is open or handing off, or else the one that cannot start."""
    if visit := instance.last if instance.handing_off else instance.open:
        return visit.place
    number = instance.visits[instance.loop, instance.cursor or ""] + 1
    return {"loop_index": instance.loop, "step_id": instance.cursor, "visit": number}


def _best_output(state: RunState) -> tuple[str, Node] | tuple[None, None]:
    instance = state.top
    if state.asks_people:  # What was handed off may have been rejected in the ladder that took it.
        instance = next((each for each in state.stack if not each.handing_off), state.instance)
    if (answer := instance.answer) is not None:
        return instance.ladder.exit, answer
    for visit in () if state.asks_people else reversed(state.history.values()):
        if visit.survivors and not (visit.step.gate and visit.step.gate.expects_score):
            return visit.step.id, visit.survivors[0]
    return None, None


def _keep_finished_nodes(log: Log) -> None:
    if visit := log.state.instance.open:
        log.emit(
            *(CallsEnded(**member.place) for member in visit.members if member.survivors and not member.calls_ended)
        )


def _cut_open_step(log: Log) -> None:
    if visit := log.state.instance.open:
        log.emit(*(StepComplete(**cut.place, action="abort", cut_short=True) for cut in (*visit.children, visit)))
