"""Which steps can follow which within one loop. A step is known by its position, and a group counts as one."""

from runtime.ladder.gates import Action, JumpAction, WriteAction
from runtime.ladder.model import Ladder
from runtime.ladder.steps import OutputCount, Step, StepCount


def reachable(ladder: Ladder, start: int) -> set[int]:
    reached, waiting = set(), [start]
    while waiting:
        if (position := waiting.pop()) not in reached:
            reached.add(position)
            waiting += successors_of(ladder, position)
    return reached


def successors_of(ladder: Ladder, position: int) -> set[int]:
    top = ladder.steps[position]
    steps = top.steps or [top]
    if any(step.dynamic for step in steps):
        return set(range(len(ladder.steps)))
    successors = jump_targets(ladder, position)
    if position + 1 < len(ladder.steps) and all(map(_may_continue, steps)):
        successors.add(position + 1)
    return successors


def jump_targets(ladder: Ladder, position: int) -> set[int]:
    top = ladder.steps[position]
    jumps = [action.jump for step in top.steps or [top] for action in step.actions if isinstance(action, JumpAction)]
    return {ladder.positions[jump.step_id] for jump in jumps if jump.step_id and not jump.ladder_id}


def _may_continue(step: Step) -> bool:
    may_have_no_nodes = isinstance(step.nodes, OutputCount | StepCount)
    return may_have_no_nodes or any(map(_continues, step.actions))


def _continues(action: Action) -> bool:
    return action == "continue" or isinstance(action, WriteAction)
