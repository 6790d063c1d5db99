"""What happens between steps: loops begin and end, and an instance that has run them all gives its answer."""

from runtime.engine import closing, endings
from runtime.engine.log import Log
from runtime.engine.state import Instance
from runtime.events import LoopComplete, LoopStart, RunError


def at_a_step(instance: Instance) -> bool:
    return instance.in_loop and instance.cursor is not None


def turn(log: Log) -> None:
    """Move an instance that is not at a step."""
    instance = log.state.instance
    if instance.in_loop:
        log.emit(LoopComplete(loop_index=instance.loop))
    elif instance.loop + 1 < instance.max_loops:
        log.emit(LoopStart(loop_index=instance.loop + 1))
    elif (answer := instance.answer) is not None:
        _return(log, answer)
    else:
        message = (
            f'The run ended without an answer: the exit step "{instance.ladder.exit}" has no surviving output. '
            "Check that no jump passes over it and that its nodes are not all pruned or skipped."
        )
        place = {"loop_index": instance.loop, "step_id": instance.ladder.exit}
        visit = instance.visits[instance.loop, instance.ladder.exit] or 1
        endings.end_early(log, RunError(**place, visit=visit, message=message, code="failed"))


def _return(log: Log, answer: str) -> None:
    state = log.state
    endings.end_instance(log, "completed", answer)
    while not state.ending and state.instance.handing_off:
        endings.end_instance(log, "completed", answer)
    if recursing := state.instance.open:
        closing.complete_step(log, recursing)
