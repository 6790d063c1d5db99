"""Which of a step's work may be slow. How slow is in a user's hands, so it must not be done on the event loop."""

from runtime.engine.state import RunState, Visit
from runtime.ladder import JumpAction

QUICK_MICROSECONDS = 5_000
SMALL_RUN_CHARACTERS = 16_000


def may_be_slow(state: RunState, visit: Visit) -> bool:
    """Whether planning or completing the step can take more than a few milliseconds."""
    effort = 0.0
    for member in visit.members:
        step = member.step
        passes_fields = any(isinstance(action, JumpAction) and action.jump.pass_fields for action in step.actions)
        if step.dynamic or ((step.writes or passes_fields) and state.size > SMALL_RUN_CHARACTERS):
            return True
        effort += 50
        if step.gate:
            effort += sum(step.gate.condition.effort(len(node.output)) for node in member.nodes.values())
    return effort > QUICK_MICROSECONDS
