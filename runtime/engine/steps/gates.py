"""A step's verdicts, and the action that follows from them."""

from collections.abc import Iterator
from functools import partial

from runtime.engine.state import RunState, Visit
from runtime.engine.state.log import Log
from runtime.events import GateEvaluated, NodeSurvivors, NodeVerdict
from runtime.ladder import Action, Jump, JumpAction, Verdict
from runtime.ladder.gates import Gate

DRY_PASS = Verdict(passed=True, reason="every gate passes in a dry run")


def judge(log: Log, visit: Visit) -> tuple[GateEvaluated, NodeSurvivors] | None:
    """What the step's gate makes of its finished nodes, if it has both a gate and nodes.

    A step that has been judged already is judged again only on the outputs that a person has edited since.
    """
    if (gate := visit.step.gate) is None or not visit.nodes or visit.is_rejected:
        return None
    done = visit.having("done")
    verdicts = [
        NodeVerdict(node_number=node.number, **dict(_verdict(log, gate, node.output)))
        for node in done
        if node.edited_since_gate or not visit.judged
    ]
    passes = {node.number: not node.pruned for node in done} | {each.node_number: each.passed for each in verdicts}
    survivors = [number for number, passed in passes.items() if passed]
    branch = "then" if survivors else "else"
    return (
        GateEvaluated(**visit.place, condition=gate.describe(), verdicts=verdicts, branch=branch),
        NodeSurvivors(
            **visit.place,
            requested_nodes=len(visit.nodes),
            surviving_nodes=len(survivors),
            failed_nodes=len(visit.having("failed")),
            surviving_node_numbers=survivors,
            considered_node_numbers=list(passes),
        ),
    )


def _verdict(log: Log, gate: Gate, output: str) -> Verdict:
    if log.state.options.dry_run:
        return DRY_PASS
    work = partial(gate.judge, output, json_by_type=log.state.json_by_type)
    return log.compute(work, gate.test.effort(len(output)))


def action_of(state: RunState, visit: Visit, *, any_survive: bool | None = None) -> Action:
    """The action of a step that is not a group. `any_survive` stands in for verdicts that are not emitted yet."""
    step = visit.step
    if visit.refusal:
        action = step.on_invalid
    elif visit.is_rejected:
        action = step.on_reject
    elif not visit.nodes:
        action = "continue"
    elif step.gate:
        survive = bool(visit.survivors) if any_survive is None else any_survive
        action = step.gate.then if survive else step.gate.otherwise
    else:
        action = step.then or "continue"
    if state.options.dry_run and isinstance(action, JumpAction) and _leads_back(state, visit, action.jump):
        return "continue"
    return action


def leaves_order(action: Action) -> bool:
    return action == "abort" or isinstance(action, JumpAction)


def leaving(state: RunState, visit: Visit) -> Iterator[tuple[Visit, Action]]:
    """The members that jump or abort, in declared order. The first one wins."""
    actions = ((member, action_of(state, member)) for member in visit.members)
    return ((member, action) for member, action in actions if leaves_order(action))


def abort_message(visit: Visit, did: str = "aborted") -> str:
    """Names the step and its condition but quotes no output: callers who may not see the step read this too."""
    step = visit.step
    if visit.refusal:
        return f'Dynamic step "{step.id}" was given no valid configuration, and its onInvalid is abort.'
    if visit.is_rejected:
        answer = visit.nodes[1].answer
        return f'Step "{step.id}" {"got no answer in time" if answer and answer.timed_out else "was rejected"}.'
    if step.gate is None:
        return f'Step "{step.id}" {did} the run, as its `then` says.'
    why = "an output passed its gate, whose `then` is abort" if visit.survivors else "no output passed its gate"
    return f'Step "{step.id}" {did} the run: {why}. The gate expects {step.gate.describe()}.'


def _leads_back(state: RunState, visit: Visit, jump: Jump) -> bool:
    if jump.ladder_id or jump.step_id is None:
        return False
    positions = state.instance.ladder.positions
    return positions[jump.step_id] <= positions[visit.step.id]
