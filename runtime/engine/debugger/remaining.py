"""The steps that a paused run may still take, and the model that each will call."""

from collections.abc import Iterator

from runtime.engine.calls.settings import step_settings
from runtime.engine.state import Instance, RunState
from runtime.events import Override
from runtime.ladder import Step
from runtime.ladder.reading.flow import reachable
from runtime.wire import Wire


class RemainingStep(Wire):
    step_id: str
    name: str
    model: str
    override: Override | None
    """Its own or its group's. None in a ladder that was handed off to, which overrides do not reach."""


def remaining_steps(state: RunState) -> list[RemainingStep]:
    """The next step comes first. The steps of a ladder that has not been handed off to yet are not known."""
    found: dict[tuple[str, str], RemainingStep] = {}
    options = state.options
    for instance in reversed(state.stack):
        for top in _steps_ahead(instance):
            for step in (step for step in top.steps or [top] if step.calls_model):
                override = options.overrides.get(step.id) or options.overrides.get(top.id, Override())
                is_top = instance.program.id == state.top.program.id
                own = override if is_top else None
                model = step_settings(instance.ladder, step, options, is_top=is_top).model or ""
                remaining = RemainingStep(step_id=step.id, name=step.name, model=model, override=own)
                found.setdefault((instance.program.id, step.id), remaining)
    return list(found.values())


def _steps_ahead(instance: Instance) -> Iterator[Step]:
    ladder = instance.ladder
    if instance.handing_off or instance.cursor is None:
        return
    start = ladder.positions[instance.cursor]
    ahead = reachable(ladder, start)
    if instance.loop + 1 < instance.max_loops or any(ladder.steps[position].recursion for position in ahead):
        ahead |= reachable(ladder, 0)
    for position in sorted(ahead, key=lambda position: (position < start, position)):
        yield ladder.steps[position]
