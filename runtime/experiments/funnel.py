"""At which step a right answer appears, and where it is lost."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from enum import IntEnum

from runtime.engine.state import Visit
from runtime.ladder import Ladder
from runtime.wire import Wire


class Reached(IntEnum):
    """How far a right answer got in one step of one trial."""

    PRODUCED = 1
    SURVIVED = 2


Path = Mapping[str, int]
"""A trial's `Reached` by step id, for the steps that had a right answer."""


class FunnelStep(Wire):
    step_id: str
    name: str
    has_gate: bool
    produced: float
    survived: float


async def path_of(visits: Iterable[Visit], passes: Callable[[str], Awaitable[bool]]) -> Path:
    """Its steps are in the order in which each last had a right answer."""
    path: dict[str, int] = {}
    for visit in visits:
        for node in sorted(visit.having("done"), key=lambda node: node.pruned):
            if await passes(node.output):
                reached = Reached.PRODUCED if node.pruned else Reached.SURVIVED
                path[visit.step.id] = max(path.pop(visit.step.id, 0), reached)
                break
    return path


def funnel_of(ladder: Ladder, paths: list[tuple[Path, int]]) -> list[FunnelStep]:
    """From each path, and how many trials took it."""
    trials = sum(count for _, count in paths)

    def share(step_id: str, least: Reached) -> float:
        return sum(count for path, count in paths if path.get(step_id, 0) >= least) / trials

    return [
        FunnelStep(
            step_id=step.id,
            name=step.name,
            has_gate=step.gate is not None,
            produced=share(step.id, Reached.PRODUCED),
            survived=share(step.id, Reached.SURVIVED),
        )
        for step in ladder.steps_by_id.values()
        if trials and step.type != "group"
    ]
