"""An instance that has run all its loops returns its answer, to the caller or to the instance that started it."""

from runtime.engine.flow import endings
from runtime.engine.state import Node, RunState
from runtime.engine.state.log import Log
from runtime.engine.steps import completion
from runtime.events import RunError


def finish_instance(log: Log) -> None:
    instance = log.state.instance
    if (answer := instance.answer) is not None:
        _return(log, answer)
    else:
        message = (
            f'The run ended without an answer: the exit step "{instance.ladder.exit}" has no surviving output. '
            "Check that no jump passes over it and that its nodes are not all pruned or skipped."
        )
        if any(visit.is_rejected for visit in instance.results.values()):
            message = "The run ended without an answer, since it was rejected."
        place = {"loop_index": instance.loop, "step_id": instance.ladder.exit}
        visit = instance.visits[instance.loop, instance.ladder.exit] or 1
        endings.end_early(log, RunError(**place, visit=visit, message=message, code="failed"))


def _return(log: Log, answer: Node) -> None:
    state = log.state
    endings.end_instance(log, "completed", answer)
    while not state.ending and state.instance.handing_off:
        endings.end_instance(log, "completed", answer)
    if recursing := state.instance.open:
        completion.complete_step(log, recursing)


def ends_the_run(state: RunState) -> bool:
    """Whether the running instance's answer is the run's: every enclosing instance has handed off."""
    return all(instance.handing_off for instance in state.stack[:-1])
