"""Which of a step's work may be slow. A ladder's author controls how slow, so it is kept off the event loop."""

from collections.abc import Callable
from functools import partial

from runtime.engine.ports import Resources
from runtime.engine.state import RunState, Visit
from runtime.engine.state.log import T
from runtime.ladder import JumpAction
from runtime.ladder.matching import json_effort
from runtime.ladder.selectors import Selector

QUICK_MICROSECONDS = 5_000
SMALL_RUN_CHARACTERS = 16_000


async def off_the_loop(resources: Resources, work: Callable[[], T], effort: float) -> T:
    """The result of pure, picklable work, which is done here only if it is quick."""
    if effort < QUICK_MICROSECONDS:
        return work()
    return await resources.in_thread(partial(resources.compute, work, effort))


def may_be_slow(state: RunState, visit: Visit) -> bool:
    """Whether planning or completing the step can take more than a few milliseconds."""
    effort = 0.0
    for member in visit.members:
        step = member.step
        passes_fields = any(isinstance(action, JumpAction) and action.jump.pass_fields for action in step.actions)
        if step.dynamic or (
            (step.writes or step.slate_edit or step.for_each or passes_fields) and state.size > SMALL_RUN_CHARACTERS
        ):
            return True
        if any(write.to.metatag for write in step.writes):  # Its schema may be slow on a value of any size.
            return True
        if (effort := effort + _effort(member)) > QUICK_MICROSECONDS:
            return True
    return False


def _effort(visit: Visit) -> float:
    """Estimated once, for the longest output, since with a large schema the estimate itself takes time."""
    gate, write = visit.step.gate, visit.step.slate_write
    longest = max((len(node.output) for node in visit.nodes.values()), default=None)
    if longest is None:
        return 50
    judging = gate.test.effort(longest) if gate else 0
    selecting = json_effort(longest, write.match) if write else 0
    return 50 + len(visit.nodes) * (judging + selecting)


def prompts_may_be_slow(state: RunState, visit: Visit) -> bool:
    selectors = (field for field in visit.step.fields if isinstance(field, Selector))
    return sum(field.selection_effort(state.size) for field in selectors) > QUICK_MICROSECONDS
