"""What a paused run will send next. The engine's own code works it out, so it cannot differ from what is sent."""

from decimal import Decimal
from itertools import cycle, islice

from runtime.engine.actions import LoadTools, LocalAction, RunStep, next_action, perform
from runtime.engine.calls.billing import Route, route_of
from runtime.engine.calls.budget import call_ceiling
from runtime.engine.debugger import pausing
from runtime.engine.state import Node, RunState, Visit
from runtime.engine.state.log import Compute, Log, TooSlowError, compute_here
from runtime.engine.steps.fields import NoPromptError
from runtime.engine.steps.prompts import Prompt, Prompts, Skip
from runtime.engine.tools.conversation import prompt_at_turn
from runtime.events import FieldSpan, Message, NodeSkipped, ToolsLoaded
from runtime.events.calls import Kind
from runtime.ladder import MAX_NODES
from runtime.providers.catalog import Catalog
from runtime.wire import Usd, Wire


class NextCall(Wire):
    step_id: str
    node_number: int
    messages: list[Message]
    fields: list[FieldSpan]
    kind: Kind
    model: str
    worst_case_usd: Usd | None


class PlannedStep(Wire):
    step_id: str
    node_numbers: list[int]


class Preview(Wire):
    next: list[NextCall] = []
    """The first node of a sequential step, and the first 20 of any other."""
    planned: list[PlannedStep] = []
    worst_case_usd: Usd | None = Decimal(0)
    """Of the whole step, taking its later nodes to cost as much as these; None if unpriced."""
    problem: str | None = None


def preview(state: RunState, catalog: Catalog, compute: Compute = compute_here) -> Preview:
    """Rehearses the resume on `state`, which is therefore of no further use."""
    if state.pause is None or state.pause.reason == "input":
        return Preview()
    try:
        return _rehearse(Log(state, compute), catalog)
    except TooSlowError as error:
        return Preview(problem=f"The next step would fail. {error}")


def _rehearse(log: Log, catalog: Catalog) -> Preview:
    state = log.state
    pausing.resume(log)
    while isinstance(action := next_action(state), LocalAction | LoadTools):
        if isinstance(action, LoadTools):  # Their schemas are not in a prompt's messages.
            log.emit(ToolsLoaded(ladder_id=action.program.id, version=action.program.version, names=[], tools=[]))
        else:
            perform(log, action)
    if not isinstance(action, RunStep):
        return Preview(problem=state.ending.error if state.ending else None)
    visit = action.visit
    calls: list[NextCall] = []
    costs: list[Decimal | None] = []
    problem = None
    for member in visit.members:
        try:
            own = [] if member.over_call_limit else _next_calls(log, member, catalog)
        except NoPromptError as missing:
            problem, own = str(missing), []
        over_limit = call_ceiling(state, member).what if member.over_call_limit else None
        problem = problem or member.refusal or member.items_error or over_limit
        calls += own
        costs += islice(cycle(call.worst_case_usd for call in own), len(member.having("waiting")))
    return Preview(
        next=calls,
        planned=[PlannedStep(step_id=member.step.id, node_numbers=list(member.nodes)) for member in visit.members],
        worst_case_usd=None if None in costs else sum(filter(None, costs), Decimal(0)),
        problem=problem,
    )


def _next_calls(log: Log, visit: Visit, catalog: Catalog) -> list[NextCall]:
    route = route_of(log.state, visit, catalog)
    prompts, calls = Prompts(log.state, visit, log.compute), []
    prompts.check()
    for node in visit.having("waiting"):
        if isinstance(prompt := prompts.of(node.number), Skip):
            log.emit(NodeSkipped(**visit.place, node_number=node.number, reason=prompt.reason))
        elif not node.owes_tool_results:
            calls.append(_next_call(visit, node, route, prompt_at_turn(log.state, visit.step, node, prompt)))
        if len(calls) == (1 if visit.step.type == "sequential" else MAX_NODES):
            break
    return calls


def _next_call(visit: Visit, node: Node, route: Route, prompt: Prompt) -> NextCall:
    request = route.adapt(route.request(prompt))
    return NextCall(
        step_id=visit.step.id,
        node_number=node.number,
        messages=list(request.messages),
        fields=prompt.fields,
        kind=visit.kind,
        model=str(route),
        worst_case_usd=route.worst_case(request),
    )
