"""A fork is a prefix of its parent's log under new ids, and then its changes."""

from collections.abc import Iterable

from runtime.engine.calls.settings import models_of
from runtime.engine.debugger import pausing
from runtime.engine.flow.knobs import count_loops, set_knobs
from runtime.engine.slates import writes
from runtime.engine.starting import (
    RefusedError,
    check_params,
    check_required_inputs,
    check_targets,
    lowest_ceilings,
    name_overrides,
    with_providers,
)
from runtime.engine.state import RunState
from runtime.engine.state.log import Log
from runtime.engine.tools.reuse import inherited_results
from runtime.events import (
    Budget,
    CallsEnded,
    Event,
    Forked,
    NamedOptions,
    NodeComplete,
    NodeFailed,
    OptionChanges,
    Override,
    Program,
    RunChanged,
    RunError,
    StepComplete,
    StepStart,
)
from runtime.ladder import MAXIMA, Ceilings, Ladder
from runtime.providers.catalog import Catalog

NO_CHANGES = OptionChanges()


def fork_point(events: Iterable[Event], at: int) -> int:
    """The seq of the `step_start` that a fork at `at` starts from: that one, or its group's.

    `events` need only hold the step starts up to `at`.
    """
    starts = {event.seq: event.data for event in events if isinstance(event.data, StepStart) and event.seq <= at}
    if at not in starts:
        raise RefusedError(f"A fork starts at a step: `at` must be the seq of a step_start event, and {at} is not.")
    return max(seq for seq, start in starts.items() if start.group_id is None)


def point_after_node(events: Iterable[Event], number: int) -> int:
    """Where a fork starts that gives a node another output. `events` begin with its step's start.

    That is after the calls of its step or group. A sequential step's later nodes read it, and so run again.
    """
    events = iter(events)
    start = next(events).data
    assert isinstance(start, StepStart)
    in_turn = start.step_type == "sequential" and not start.group_id
    for event in events:
        match event.data:
            case NodeComplete() | NodeFailed() as end if in_turn and end.node_number == number:
                return event.seq + 1
            case CallsEnded() | StepComplete() | RunError(non_fatal=False):
                return event.seq
    raise RefusedError("That step has not finished its calls. Wait for it, or fork the run at its start.")


def _changed_options(options: NamedOptions, changes: OptionChanges) -> NamedOptions:
    """Knobs, overrides and ceilings change one by one. A step's override is replaced whole, so `{}` removes it."""
    given = {name: value for name, value in changes if name in OptionChanges.model_fields and value is not None}
    overrides = {
        step_id: each for step_id, each in (options.overrides | changes.overrides).items() if each != Override()
    }
    budget = options.budget.model_copy(update=changes.budget.model_dump(exclude_none=True, by_alias=False))
    given["model_given"] = options.model_given or changes.model is not None
    return options.model_copy(
        update=given | {"knobs": options.knobs | changes.knobs, "overrides": overrides, "budget": budget}
    )


def fork(
    log: Log,
    parent_run_id: str,
    *,
    catalog: Catalog,
    changes: OptionChanges = NO_CHANGES,
    program: Program | None = None,
    maxima: Ceilings = MAXIMA,
    by: str | None = None,
    later: Iterable[Event] = (),
    traceparent: str | None = None,
) -> None:
    """Turn `log`, the fold of the moved prefix, into a paused fork. `later` has the parent's later tool events."""
    state = log.state
    if program and (program.id, program.source) == (state.top.program.id, state.top.program.source):
        program = None
    log.emit(
        Forked(
            parent_run_id=parent_run_id, at=state.seq + 1, inherited_calls=state.calls, by=by, traceparent=traceparent
        )
    )
    if (inherited := inherited_results(later)).results or inherited.unknown:
        log.emit(inherited)
    ladder = (program or state.top.program).ladder
    model = changes.model and str(catalog.resolve(changes.model))
    changes = changes.model_copy(
        update={"model": model, "overrides": name_overrides(changes.overrides, ladder, catalog)}
    )
    options = _changed_options(state.options, changes)
    if program or options != state.options:
        options = with_providers(options, catalog)
        check_targets(ladder, models_of(ladder, options))
        check_params(ladder, options, catalog)
        check_required_inputs(ladder, state.top.inputs)
        knobs, knob_notes = set_knobs(ladder, options.knobs)
        max_loops, loop_notes = count_loops(ladder, knobs, options.max_loops)
        ceilings = lowest_ceilings(ladder, options.budget, maxima)
        settings = {"options": options, "knobs": knobs, "max_loops": max_loops, "ceilings": ceilings}
        change(log, RunChanged(**settings, program=program, dropped_edits=_outdated_edits(state, ladder)))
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


def _outdated_edits(state: RunState, ladder: Ladder) -> tuple[str, ...]:
    old = state.top.program
    edited = (step_id for ladder_id, step_id in state.instructions if ladder_id == old.id)
    return tuple(step_id for step_id in edited if old.ladder.instruction(step_id) != ladder.instruction(step_id))


def _check_steps_remain(state: RunState, ladder: Ladder) -> None:
    remaining = {step.id for step in ladder.steps}
    for instance in state.stack:
        if instance.program is state.top.program and not instance.handing_off and instance.cursor not in remaining:
            raise RefusedError(
                f'That version has no step "{instance.cursor}" for the fork to continue from. '
                "Fork at a step that both versions have, or replay instead."
            )
