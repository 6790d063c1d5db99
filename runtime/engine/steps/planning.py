"""How a step begins: its start events, a dynamic step's configuration, and which nodes it will run."""

from collections.abc import Sequence
from functools import partial

from runtime.engine.state import RunState, Visit
from runtime.engine.state.log import Log
from runtime.engine.steps.items import NoItemsError, read_items
from runtime.engine.steps.sources import Reader
from runtime.events import DynamicLoaded, DynamicRefused, NodeCountResolved, NodesPlanned, RunError, StepStart
from runtime.ladder import (
    MAX_NODES,
    InvalidLadder,
    KnobCount,
    OutputCount,
    StepCount,
    StepRef,
    find_json,
    read_dynamic_step,
    whole_integer,
)
from runtime.ladder.limits import MAX_ITEMS
from runtime.ladder.matching import json_effort

# A model may ask for any number of nodes; past this it would not survive JSON in a browser.
LARGEST_COUNT = 2**53


def start_events(state: RunState) -> list[StepStart]:
    """The start of the step at the cursor, and of its children if it is a group."""
    instance = state.instance
    top = instance.ladder.steps_by_id[instance.cursor or ""]
    return [
        StepStart(
            loop_index=instance.loop,
            step_id=step.id,
            group_id=None if step is top else top.id,
            visit=instance.visits[instance.loop, step.id] + 1,
            name=step.name,
            step_type=step.type,
            timeline=step.timeline,
            heading=step.checkpoint.heading,
            node_heading=step.checkpoint.node_heading,
            mid_ladder_entry=not instance.visits and top.id == instance.entry_step_id,
        )
        for step in (top, *top.steps)
    ]


def plan(log: Log, visit: Visit) -> None:
    """Settle the nodes of the open step. A group's children share the calls that are left, in declared order."""
    calls_left = log.state.ceilings.max_llm_calls - log.state.calls
    for member in visit.members:
        if member.planned:
            continue
        if member.step.dynamic:
            _configure(log, member)
        step = member.step
        planned = _planned(log, member, calls_left if step.calls_model else MAX_ITEMS)
        log.emit(planned)
        calls_left -= len(planned.node_numbers) if step.calls_model else 0


def _planned(log: Log, visit: Visit, calls_left: int) -> NodesPlanned:
    """A count that is too high is clamped. Items never are: with too few calls left, the step hits the ceiling."""
    step, items = visit.step, None
    if visit.refusal:
        return NodesPlanned(**visit.place, node_numbers=[])
    if step.for_each:
        try:
            items = read_items(log, visit, step.for_each)
        except NoItemsError as error:
            return NodesPlanned(**visit.place, node_numbers=[], error=str(error))
        numbers = list(range(1, len(items) + 1))
    elif _follows_items(log.state, visit):
        numbers = list(_wanted(log.state, visit) or ())
    else:
        numbers = _node_numbers(log, visit, calls_left)
        return NodesPlanned(**visit.place, node_numbers=numbers, starved=bool(numbers) and calls_left <= 0)
    starved = len(numbers) > max(calls_left, 0)
    return NodesPlanned(**visit.place, node_numbers=numbers, items=items, itemized=True, starved=starved)


def _follows_items(state: RunState, visit: Visit) -> bool:
    count = visit.step.nodes
    source = state.instance.results.get((visit.loop, count.step_id)) if isinstance(count, StepCount) else None
    return source is not None and source.itemized


def _configure(log: Log, visit: Visit) -> None:
    step, reader = visit.step, Reader(log.state, visit)
    values = (reader.source(source) for source in (step.source, step.from_fallback) if source is not None)
    types = ["object"] if log.state.json_by_type else []
    texts = (value.text for value in values if value)
    found = next(filter(None, (log.compute(partial(find_json, t, types), json_effort(len(t))) for t in texts)), None)
    config = found.value if found else None
    if log.state.options.dry_run:
        config = {"systemPrompt": "[dry run: a model would write this step]"}
    elif found is None:
        return _refuse(
            log, visit, "its source holds no JSON. Have the step before it reply with JSON, or set fromFallback."
        )
    try:
        loaded = read_dynamic_step(log.state.instance.ladder, step, config)
    except InvalidLadder as invalid:
        return _refuse(log, visit, str(invalid))
    return log.emit(DynamicLoaded(**visit.place, config=config, step=loaded))


def _refuse(log: Log, visit: Visit, why: str) -> None:
    message = f'Dynamic step "{visit.step.id}" is invalid: {why}'
    log.emit(
        DynamicRefused(**visit.place, message=message),
        RunError(**visit.place, message=message, code="dynamic", non_fatal=True),
    )


def _node_numbers(log: Log, visit: Visit, calls_left: int) -> list[int]:
    wanted = _wanted(log.state, visit)
    # With no call left the step hits the ceiling, rather than being clamped to nothing.
    limit = min(MAX_NODES, calls_left) if calls_left > 0 else MAX_NODES
    numbers, requested = list((wanted or ())[:limit]), len(wanted or ())
    if requested > limit:
        bound = f"a step runs at most {MAX_NODES}" if limit == MAX_NODES else f"the budget has {limit} calls left"
        reason = f"{requested} nodes were asked for, but {bound}."
    elif isinstance(count := visit.step.nodes, OutputCount):
        verdict = "gave the count" if wanted else "is not a whole number of 1 or more, so no node runs"
        reason = f'The output of "{count.output_of}" {verdict}.'
    else:
        return numbers
    log.emit(
        NodeCountResolved(
            **visit.place,
            requested=requested,
            resolved=len(numbers),
            clamped=requested > limit,
            limit=limit,
            accepted=wanted is not None,
            reason=reason,
        )
    )
    return numbers


def _wanted(state: RunState, visit: Visit) -> Sequence[int] | None:
    """The node numbers that the step asks for; None when an output was to give the count and does not."""
    count: int | None
    match nodes := visit.step.nodes:
        case KnobCount():
            count = int(state.instance.knobs[nodes.knob])
        case StepCount():
            source = state.instance.results.get((visit.loop, nodes.step_id))
            if source and nodes.pruned:
                return [node.number for node in source.survivors]
            count = len(source.nodes) if source else 0
        case OutputCount():
            output = Reader(state, visit).source(StepRef(step_id=nodes.output_of))
            count = 1 if state.options.dry_run else whole_integer(output.text if output else "")
            if count is None or count < 1:
                return None
        case _:
            count = 1 if nodes is None else nodes
    return range(1, min(count, LARGEST_COUNT) + 1)
