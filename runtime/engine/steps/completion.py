"""What follows a step's calls: write, gate, recursion, completion, action. It all commits as one batch."""

from collections.abc import Mapping
from typing import Literal

from runtime.engine.flow import children, endings
from runtime.engine.slates import writes
from runtime.engine.state import RunState, Visit
from runtime.engine.state.log import Log
from runtime.engine.steps import gates
from runtime.engine.steps.fields import NoPromptError
from runtime.engine.steps.sources import Reader
from runtime.events import CallsEnded, RunError, StepComplete, TroubleFound, Value
from runtime.ladder import Action, Jump, JumpAction, KnobCount, WriteAction
from runtime.ladder.limits import MAX_NODE_PROMPT_CHARACTERS


def close_step(log: Log, visit: Visit, prompt_errors: Mapping[str, str], *, hold_trouble: bool) -> None:
    """End a step whose calls have ended. `prompt_errors` says, by step, why its prompts could not be built.

    With `hold_trouble`, a step that would end the run stays open instead, for `resolve_step`.
    """
    state, members = log.state, visit.members
    log.emit(*(CallsEnded(**member.place) for member in members))
    failures = {member: why for member in members if (why := prompt_errors.get(member.step.id) or _failure(member))}
    verdicts = {member: judged for member in members if member not in failures and (judged := gates.judge(log, member))}
    survive = {member: gate.branch == "then" for member, (gate, _) in verdicts.items()}
    aborts = _gate_aborts(state, [member for member in members if member not in failures], survive)
    if hold_trouble and (failures or aborts):
        log.emit(*(payload for judged in verdicts.values() for payload in judged))
        troubles = failures | {member: gates.abort_message(member, "would abort") for member in aborts}
        log.emit(*(TroubleFound(**member.place, message=troubles[member]) for member in members if member in troubles))
    elif failures:
        member, why = next(iter(failures.items()))
        endings.end_early(log, RunError(**member.place, message=why, code="failed"))
    else:
        for member in members:
            _warn_of_failed_calls(log, member)
            writes.store_outputs(log, member)
            log.emit(*verdicts.get(member, ()))
        _recurse_or_complete(log, visit)


def resolve_step(log: Log, visit: Visit) -> None:
    """End a step that a person has looked at: fixed, to be run again, or left for another step."""
    state = log.state
    # In format 1 the gate never saw an edited output.
    edited = [member for member in visit.troubled if state.format > 1 and _awaits_gate(member)]
    for member in edited:
        log.emit(*gates.judge(log, member) or ())
    still_aborting = [member for member in edited if gates.action_of(state, member) == "abort"]
    if still_aborting and state.instance.redirect is None:
        log.emit(*(TroubleFound(**v.place, message=gates.abort_message(v, "would abort")) for v in still_aborting))
        return
    fixed = bool(visit.troubled) and all(member.survivors or member in edited for member in visit.troubled)
    if fixed:
        for member in visit.members:
            _warn_of_failed_calls(log, member)
            writes.store_outputs(log, member)
    if redirect := state.instance.redirect:
        log.emit(*(StepComplete(**v.place, action="jump", next_step_id=redirect) for v in (*visit.children, visit)))
    elif fixed:
        _recurse_or_complete(log, visit)
    else:
        log.emit(
            *(StepComplete(**v.place, action="retry", next_step_id=visit.step.id) for v in (*visit.children, visit))
        )


def complete_step(log: Log, visit: Visit) -> None:
    state = log.state
    winner, action = next(gates.leaving(state, visit), (visit, "continue"))
    actions = {member: gates.action_of(state, member) for member in visit.members}
    try:
        ends = [_step_complete(state, child, child, actions[child]) for child in visit.children]
        log.emit(*ends, _step_complete(state, visit, winner, action))
    except NoPromptError as error:
        endings.end_early(log, RunError(**visit.place, message=str(error), code="failed"))
        return
    for member, own in actions.items():
        if isinstance(own, WriteAction):
            writes.follow_write(log, member, own.write)
    if action == "abort":
        code: Literal["rejected", "gate"] = "rejected" if winner.is_rejected else "gate"
        endings.end_early(log, RunError(**winner.place, message=gates.abort_message(winner), code=code))


def _awaits_gate(visit: Visit) -> bool:
    return visit.judged and any(node.edited_since_gate for node in visit.nodes.values())


def _warn_of_failed_calls(log: Log, visit: Visit) -> None:
    if failed := visit.having("failed"):
        what = "items" if visit.itemized else "calls" if visit.step.calls_model else "nodes"
        skipped = len(visit.having("skipped")) if visit.step.type == "sequential" else 0
        rest = f", and the {skipped} after it did not run" if skipped else ""
        message = (
            f'{len(failed)} of {len(visit.nodes)} {what} of step "{visit.step.id}" failed{rest}. {failed[0].failure}'
        )
        code: Literal["items_failed", "calls_failed"] = "items_failed" if visit.itemized else "calls_failed"
        log.emit(RunError(**visit.place, message=message, code=code, non_fatal=True))


def _failure(visit: Visit) -> str | None:
    if (failed := visit.having("failed")) and not visit.having("done"):
        return f'Step "{visit.step.id}" failed: {failed[0].failure}'
    return visit.items_error


def _gate_aborts(state: RunState, members: list[Visit], survive: Mapping[Visit, bool]) -> list[Visit]:
    """The members whose gate or invalid configuration ends the run, unless an earlier member's action wins."""
    actions = {member: gates.action_of(state, member, any_survive=survive.get(member)) for member in members}
    judged = [member for member in members if (member.step.gate and not member.is_rejected) or member.refusal]
    aborts = [member for member in judged if actions[member] == "abort"]
    first = next((member for member in members if gates.leaves_order(actions[member])), None)
    return aborts if first in aborts else []


def _recurse_or_complete(log: Log, visit: Visit) -> None:
    state, recursion = log.state, visit.step.recursion
    if (
        recursion
        and visit.survivors
        and not visit.is_rejected
        and not gates.leaves_order(gates.action_of(state, visit))
    ):
        wanted = recursion.max_depth
        max_depth = state.instance.knobs[wanted.knob] if isinstance(wanted, KnobCount) else wanted
        if state.instance.recursion_depth < max_depth:
            if state.recursions < state.ceilings.max_recursion:
                return children.recurse(log, visit)
            message = (
                f'Step "{visit.step.id}" may recurse to depth {max_depth}, but the budget\'s maxRecursion '
                f"stops it at {state.ceilings.max_recursion}."
            )
            log.emit(RunError(**visit.place, message=message, code="recursion", non_fatal=True))
    return complete_step(log, visit)


def _step_complete(state: RunState, visit: Visit, actor: Visit, action: Action) -> StepComplete:
    if isinstance(action, JumpAction):
        return StepComplete(
            **visit.place,
            action="handoff" if action.jump.ladder_id else "jump",
            next_step_id=action.jump.step_id,
            target_ladder_id=action.jump.ladder_id,
            passed=_passed(Reader(state, actor), action.jump),
        )
    if action == "abort":
        return StepComplete(**visit.place, action="abort")
    ladder = state.instance.ladder
    following = ladder.positions[visit.step.id] + 1
    next_step_id = ladder.steps[following].id if following < len(ladder.steps) else None
    return StepComplete(**visit.place, action="continue", next_step_id=next_step_id)


def _passed(reader: Reader, jump: Jump) -> dict[str, Value]:
    values, room = {}, MAX_NODE_PROMPT_CHARACTERS
    for field in jump.pass_fields:
        values[field.to] = value = reader.source(field.source) or Value(text="")
        if (room := room - len(value.text)) < 0 and reader.state.format > 1:
            raise NoPromptError(
                f'Step "{reader.visit.step.id}" passes more than {MAX_NODE_PROMPT_CHARACTERS:,} characters, '
                "which no prompt may hold. Pass fewer fields, or shorter texts."
            )
    return {name: value.model_copy(update={"via": "passFields"}) for name, value in values.items()}
