"""At which step a right answer appears, and where it is lost."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from enum import IntEnum

from runtime.engine.state import Node
from runtime.events import Program
from runtime.wire import Wire

IN_TARGET = " › "


class Reached(IntEnum):
    """How far a right answer got in one step of one trial."""

    PRODUCED = 1
    SURVIVED = 2


Path = Mapping[str, int]
"""A trial's `Reached` by `funnel_key`, for the steps that had a right answer."""


class FunnelStep(Wire):
    ladder: str
    step_id: str
    name: str
    has_gate: bool
    is_exit: bool
    produced: float
    survived: float


def funnel_key(step_id: str, program: Program, top: Program) -> str:
    return step_id if program.id == top.id else f"{program.id}{IN_TARGET}{step_id}"


async def path_of(steps: Iterable[tuple[str, list[Node]]], passes: Callable[[str], Awaitable[bool]]) -> Path:
    """Its steps are in the order in which each last had a right answer."""
    path: dict[str, int] = {}
    for key, nodes in steps:
        for node in sorted(nodes, key=lambda node: node.pruned):
            if await passes(node.output):
                path[key] = max(path.pop(key, 0), Reached.PRODUCED if node.pruned else Reached.SURVIVED)
                break
    return path


def funnel_of(programs: list[Program], paths: list[tuple[Path, int]]) -> list[FunnelStep]:
    """For a ladder and its handoff targets, from each path and how many trials took it."""
    trials, top = sum(count for _, count in paths), programs[0]
    steps = {
        funnel_key(id, each, top): (each, step) for each in programs for id, step in each.ladder.steps_by_id.items()
    }

    def share(key: str, least: Reached) -> float:
        return sum(count for path, count in paths if path.get(key, 0) >= least) / trials

    return [
        FunnelStep(
            ladder=program.id,
            step_id=step.id,
            name=step.name if program.id == top.id else f"{program.ladder.name}{IN_TARGET}{step.name}",
            has_gate=step.gate is not None,
            is_exit=step.id == program.ladder.exit,
            produced=share(key, Reached.PRODUCED),
            survived=share(key, Reached.SURVIVED),
        )
        for key, (program, step) in steps.items()
        if trials and step.type != "group"
    ]
