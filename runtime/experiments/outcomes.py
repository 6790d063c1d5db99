"""What an ended run means to an experiment: an answer, a failure of the ladder's own, or an error."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal

from runtime import events as ev
from runtime.engine.state import Node, RunState, Visit
from runtime.engine.state.fold import apply
from runtime.experiments.funnel import funnel_key

_LADDERS_OWN = ("ceiling", "gate", "log_limit", "rejected")
"""The errors that end a run by the ladder's own doing. So does a failure that names a step."""


@dataclass(slots=True)
class Outcome:
    output: str | None = None
    error: str = ""
    """Why the run says nothing about the ladder, such as a provider's failure."""
    note: str = ""
    """Why there is no answer, or what casts doubt on the one there is."""
    cost_usd: Decimal | None = Decimal(0)
    """As if no call had been shared."""
    duration_ms: int = 0
    """Of its calls along the longest path, so neither sharing nor a queue of trials changes it."""
    shared_calls: Counter[str] = field(default_factory=Counter)
    """By the experiment that paid for them."""
    steps: list[tuple[str, list[Node]]] = field(default_factory=list)
    """For each visit, its step's key in the funnel and its nodes, which a recursion later replaces."""


def outcome_of(events: Iterable[ev.Event]) -> Outcome:
    state, outcome = RunState(""), Outcome()
    durations: dict[Visit, Counter[int]] = defaultdict(Counter)
    shared_costs: list[Decimal | None] = []
    outside_failure = ending_error = ""
    for event in events:
        match data := event.data:
            case ev.ModelReply() | ev.ToolResult():
                original = data.original if isinstance(data, ev.ModelReply) else None
                durations[state.instance.visit_of(data.step_id)][data.node_number] += (original or data).duration_ms
                if original:
                    shared_costs.append(original.cost_usd)
                    outcome.shared_calls[original.experiment_id] += 1
            case ev.AttemptEnded() if _is_outside_failure(data):
                outside_failure = outside_failure or data.message
            case ev.CallsEnded():
                key = funnel_key(data.step_id, state.instance.program, state.top.program)
                outcome.steps.append((key, state.instance.visit_of(data.step_id).having("done")))
            case ev.StepComplete(group_id=None):
                members = state.instance.visit_of(data.step_id).members
                outcome.duration_ms += max(_duration(member, durations.pop(member, Counter())) for member in members)
            case ev.RunError():
                if data.is_warning or data.code == "ceiling":
                    outcome.note = data.message
                if not (data.non_fatal or data.code in _LADDERS_OWN or (data.code == "failed" and data.step_id)):
                    ending_error = data.message
        apply(state, event)
    if state.ending is None:
        return Outcome(error="Its run was deleted before it was scored.")
    costs = [state.spend.cost, *shared_costs]
    outcome.cost_usd = None if None in costs else sum(filter(None, costs), Decimal(0))
    if state.ending.status == "completed":
        outcome.output = state.ending.output
    else:
        # With no answer, a call that failed may be the very one that would have passed the gate.
        outcome.error, outcome.note = ending_error or outside_failure, state.ending.error or ""
    return outcome


def _is_outside_failure(ended: ev.AttemptEnded) -> bool:
    """A model that refuses, or uses up its output limit, has had its chance."""
    gave_up = ended.cause == "provider" and ended.retry_in_ms is None
    return gave_up and ended.kind in ("model", "tool") and ended.ending not in ("refused", "cut")


def _duration(visit: Visit, by_node: Counter[int]) -> int:
    at_once = 1 if visit.step.type == "sequential" else visit.step.concurrency
    return max(by_node.total() // at_once, max(by_node.values(), default=0))
