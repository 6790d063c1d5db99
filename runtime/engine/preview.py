"""What a paused run will send next. The engine's own code works it out, so it cannot differ from what is sent."""

from decimal import Decimal

from runtime.engine import closing, debugger, endings, loops, opening
from runtime.engine.billing import route_of
from runtime.engine.budget import call_ceiling
from runtime.engine.log import Log
from runtime.engine.prompts import NoPromptError, Prompt, next_prompts
from runtime.engine.state import RunState, Visit
from runtime.events import FieldSpan, Message, NodeSkipped
from runtime.providers.catalog import Catalog
from runtime.wire import Usd, Wire


class NextCall(Wire):
    step_id: str
    node_number: int
    messages: list[Message]
    fields: list[FieldSpan]
    model: str
    worst_case_usd: Usd | None


class PlannedStep(Wire):
    step_id: str
    node_numbers: list[int]


class Preview(Wire):
    next: list[NextCall] = []
    planned: list[PlannedStep] = []
    worst_case_usd: Usd | None = Decimal(0)
    """Of the whole step, taking a sequential step's later nodes to cost as much as its first; None if unpriced."""
    problem: str | None = None


def preview(state: RunState, catalog: Catalog) -> Preview:
    """Rehearses the resume on `state`, which is therefore of no further use."""
    if state.pause is None:
        return Preview()
    log = Log(state)
    debugger.resume(log)
    if (visit := _open_next_step(log)) is None:
        return Preview(problem=state.ending.error if state.ending else None)
    opening.plan(log, visit)
    calls: list[NextCall] = []
    costs: list[Decimal | None] = []
    problem = None
    for member in visit.members:
        try:
            own = [] if member.starved else _next_calls(log, member, catalog)
        except NoPromptError as missing:
            problem, own = str(missing), []
        problem = problem or member.refusal or (call_ceiling(state, member.step.id).what if member.starved else None)
        repeats = len(member.having("waiting")) if member.step.type == "sequential" else 1
        calls += own
        costs += [call.worst_case_usd for call in own] * repeats
    return Preview(
        next=calls,
        planned=[PlannedStep(step_id=member.step.id, node_numbers=list(member.nodes)) for member in visit.members],
        worst_case_usd=None if None in costs else sum(filter(None, costs), Decimal(0)),
        problem=problem,
    )


def _open_next_step(log: Log) -> Visit | None:
    state = log.state
    while not state.ending and not state.instance.handing_off:
        if visit := state.instance.open:
            if not visit.troubled:
                return visit
            closing.settle(log, visit)
        elif not loops.at_a_step(state.instance):
            loops.turn(log)
        elif hit := endings.hop_ceiling(state, f'Step "{state.instance.cursor}"'):
            endings.hit_ceiling(log, hit)
        else:
            log.emit(*opening.start_events(state))
    return None


def _next_calls(log: Log, visit: Visit, catalog: Catalog) -> list[NextCall]:
    route = route_of(log.state, visit, catalog)
    while prompts := next_prompts(log.state, visit):
        if calls := [
            NextCall(
                step_id=visit.step.id,
                node_number=number,
                messages=prompt.messages,
                fields=prompt.fields,
                model=str(route),
                worst_case_usd=route.worst_case(prompt.text),
            )
            for number, prompt in prompts.items()
            if isinstance(prompt, Prompt)
        ]:
            return calls
        log.emit(*(NodeSkipped(**visit.place, node_number=number, reason="") for number in prompts))
    return []
