"""A fork is a prefix of its parent's log under new ids, and then its changes."""

from collections.abc import Iterable, Mapping

from runtime.engine.debugger import pausing
from runtime.engine.flow.knobs import count_loops, set_knobs
from runtime.engine.slates import writes
from runtime.engine.starting import RefusedError, check_targets, lowest_ceilings, models_of
from runtime.engine.state import RunState
from runtime.engine.state.log import Log
from runtime.events import Budget, Event, Forked, Program, RunChanged, RunOptions, StepStart
from runtime.ladder import MAXIMA, Ceilings, Ladder


def fork_point(events: Iterable[Event], at: int) -> int:
    """The seq of the `step_start` that a fork at `at` starts from: that one, or its group's.

    `events` need only hold the step starts up to `at`.
    """
    starts = {event.seq: event.data for event in events if isinstance(event.data, StepStart) and event.seq <= at}
    if at not in starts:
        raise RefusedError(f"A fork starts at a step: `at` must be the seq of a step_start event, and {at} is not.")
    return max(seq for seq, start in starts.items() if start.group_id is None)


def changed_options(options: RunOptions, model: str | None, knobs: Mapping[str, float] | None) -> RunOptions:
    return options.model_copy(update={"model": model or options.model, "knobs": {**options.knobs, **(knobs or {})}})


def fork(
    log: Log,
    parent_run_id: str,
    *,
    options: RunOptions | None = None,
    program: Program | None = None,
    maxima: Ceilings = MAXIMA,
    by: str | None = None,
) -> None:
    """Turn `log`, the fold of the moved prefix, into a paused fork. `options` has been through `name_models`."""
    state = log.state
    if program and (program.id, program.source) == (state.top.program.id, state.top.program.source):
        program = None
    log.emit(Forked(parent_run_id=parent_run_id, at=state.seq + 1, inherited_calls=state.calls, by=by))
    options = options or state.options
    if program or options != state.options:
        ladder = (program or state.top.program).ladder
        check_targets(ladder, models_of(options))
        knobs, knob_notes = set_knobs(ladder, options.knobs)
        max_loops, loop_notes = count_loops(ladder, knobs, options.max_loops)
        ceilings = lowest_ceilings(ladder, options.budget, maxima)
        change(log, RunChanged(options=options, knobs=knobs, max_loops=max_loops, ceilings=ceilings, program=program))
        log.emit(*knob_notes, *loop_notes)
    keep_within(log, maxima)
    pausing.pause(log, "fork")


def keep_within(log: Log, maxima: Ceilings) -> None:
    """Lower the ceilings of a run that began where, or when, the maxima were higher."""
    state, top = log.state, log.state.top
    ceilings = lowest_ceilings(top.ladder, Budget(**dict(state.ceilings)), maxima)
    if ceilings != state.ceilings:
        log.emit(RunChanged(options=state.options, knobs=top.knobs, max_loops=top.max_loops, ceilings=ceilings))


def change(log: Log, changed: RunChanged) -> None:
    state = log.state
    if changed.program:
        _check_steps_remain(state, changed.program.ladder)
    files = state.files
    log.emit(changed)
    if writes.needs_slates(state):
        writes.load_slates(log, files)


def _check_steps_remain(state: RunState, ladder: Ladder) -> None:
    remaining = {step.id for step in ladder.steps}
    for instance in state.stack:
        if instance.program is state.top.program and not instance.handing_off and instance.cursor not in remaining:
            raise RefusedError(
                f'That version has no step "{instance.cursor}" for the fork to go on from. '
                "Fork at a step that both versions have, or replay instead."
            )
