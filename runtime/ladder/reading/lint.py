"""Warnings about ladders that run, but probably not as their author meant."""

import re
from collections.abc import Iterable

from runtime.ladder.fields import IngestField, MultiIngestField
from runtime.ladder.gates import JumpAction
from runtime.ladder.inputs import BUILT_IN_INPUTS
from runtime.ladder.limits import MAX_NODES
from runtime.ladder.model import Ladder
from runtime.ladder.reading.flow import jump_targets, reachable, successors_of
from runtime.ladder.reading.problems import Report
from runtime.ladder.sources import StepRef
from runtime.ladder.steps import KnobCount, OutputCount, Step, StepCount
from runtime.ladder.wording import quote

_ASKS_FOR_JSON = re.compile(r"(?<!\bno )(?<!\bnot )(?<!\bnot use )(?<!n't use )(?<!\bwithout )\bjson\b", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{\{([^{}]{1,200})\}\}")
_MAX_STEPS_WITHOUT_HEADING = 3


def lint_steps(ladder: Ladder, report: Report) -> None:
    for step in ladder.steps_by_id.values():
        _lint_step(step, report)
        _lint_placeholders(step, ladder, report)
        _lint_judged_lists(step, ladder, report)
    steps = ladder.steps_by_id.values()
    count = sum(step.type != "group" for step in steps)
    if count > _MAX_STEPS_WITHOUT_HEADING and not any(step.checkpoint.heading for step in steps):
        message = f'the timeline will show {count} steps with no sections. Give some a "checkpoint" with a "heading".'
        report.warn(report.location(ladder, "steps"), message)


def _lint_step(step: Step, report: Report) -> None:
    if step.gate and step.gate.test.expects_number and _ASKS_FOR_JSON.search(step.system_prompt or ""):
        message = (
            'its prompt asks for JSON, but its gate needs a bare number. Ask for the number, or use "jsonMatches".'
        )
        report.warn(report.location(step, "if"), message)
    if step.gate and step.slate_write:
        message = (
            '"slateWrite" comes before the gate, so it also stores what the gate then prunes. '
            'To store only survivors, use a "write" action under "then".'
        )
        report.warn(report.location(step, "slateWrite"), message)
    if step.timeline is None and (step.gate or step.writes):
        what, key = ("gate", "if") if step.gate else ("slate write", "slateWrite" if step.slate_write else "then")
        report.warn(report.location(step, key), f'its {what} is hidden from the timeline. Add "timeline: circle".')


def _lint_placeholders(step: Step, ladder: Ladder, report: Report) -> None:
    names = {*(field.name for field in step.fields), *(ladder.inputs or ()), *(key for _, _, key in step.inputs_read)}
    known = {name.casefold() for name in (*names, *BUILT_IN_INPUTS)}
    for found in _PLACEHOLDER.finditer(step.system_prompt or ""):
        if found[1].strip().removeprefix("input.").casefold() in known:
            message = (
                f"{quote(found[0])} is sent as it is, since nothing is interpolated. Refer to a field by its name."
            )
            report.warn(report.location(step, "systemPrompt"), message)


def _lint_judged_lists(step: Step, ladder: Ladder, report: Report) -> None:
    """A multi_ingest numbers what it finds from 1, so "Draft 2" and "Score 2" need not belong together."""
    lists = [ref for field in step.fields if isinstance(field, MultiIngestField) for ref in field.source]
    whole = {ref.step_id: ref for ref in lists if ref.survivors_of is None and ref.node_ref in (None, "accumulate")}
    for judge in filter(None, map(ladder.steps_by_id.get, whole)):
        is_judge = judge.gate is not None and (judge.nodes not in (None, 1) or judge.for_each is not None)
        for field in judge.fields if is_judge else ():
            if isinstance(field, IngestField) and field.source.step_id != judge.id:
                judged = whole.get(field.source.step_id)
                if judged and field.source.node_ref in (None, "current"):
                    message = (
                        f"it reads all of {quote(judged.step_id)} beside only the survivors of {quote(judge.id)}, so "
                        f'the two lists are numbered differently. Add "survivorsOf: {judge.id}".'
                    )
                    report.warn(report.location(judged, "stepId"), message)


def lint_flow(ladder: Ladder, report: Report) -> None:
    """This needs a ladder without errors: one mistyped name would make valid steps look unused."""
    successors = [successors_of(ladder, position) for position in range(len(ladder.steps))]
    reached = reachable(ladder, 0)
    read = _steps_read(ladder, successors)
    for position, top in enumerate(ladder.steps):
        if position not in reached:
            report.warn(
                report.location(top, "id"), "it can never be reached. Jump to it, or let the step before continue."
            )
            continue
        for step in top.steps or [top]:
            if step.id not in read and not _uses_own_output(step) and step.timeline != "init":
                message = "nothing reads its output. Read it in a later step's fields, or remove the step."
                report.warn(report.location(step, "id"), message)
    _lint_node_counts(ladder, report)
    _lint_previous_loop(ladder, report)


def _lint_previous_loop(ladder: Ladder, report: Report) -> None:
    """A jump back stays in its loop, so `loopRef: previous` does not see the step that sent the run back."""
    positions = ladder.positions
    jumps = [(start, end) for start in range(len(ladder.steps)) for end in jump_targets(ladder, start)]
    actions = (action for step in ladder.steps_by_id.values() for action in step.actions)
    own_jumps = (action.jump for action in actions if isinstance(action, JumpAction) and not action.jump.ladder_id)
    passed = {(jump.step_id, each.to) for jump in own_jumps for each in jump.pass_fields}
    for step in ladder.steps_by_id.values():
        for reference in _field_references(field for field in step.fields if (step.id, field.name) not in passed):
            reader, source = positions[step.id], positions[reference.step_id]
            if reference.loop_ref == "previous" and any(end <= reader < source <= start for start, end in jumps):
                message = (
                    f'a jump back does not start a new loop, so "loopRef: previous" misses what '
                    f"{quote(reference.step_id)} said before the jump. "
                    f"{_how_to_read_back(step, ladder.steps_by_id[reference.step_id])}"
                )
                report.warn(report.location(reference, "loopRef"), message)


def _how_to_read_back(reader: Step, source: Step) -> str:
    form = 'an ingest field with no "loopRef" and a "fallback" for the first pass'
    if source.gate is None or not isinstance(otherwise := source.gate.otherwise, JumpAction):
        return f"Use {form}."
    # An `else` follows only when every node was pruned, and no field reads a pruned node.
    if otherwise.jump.step_id == reader.id:
        return 'Its gate prunes that output, so add "passFields: [{to: FIELD, from: output}]" to the jump.'
    return f"Its gate prunes that output, so move the gate to a step of its own, and use {form}."


def _steps_read(ladder: Ladder, successors: list[set[int]]) -> set[str]:
    read = {ladder.exit}
    readers_of_previous = set()
    for step in ladder.steps_by_id.values():
        read |= _steps_named(step) - {step.id}
        if any(source == "previous" for _, _, source in step.sources):
            readers_of_previous.add(ladder.positions[step.id])
    # A dynamic step may be told to read anything before it.
    last_dynamic = max((ladder.positions[step.id] for step in ladder.steps_by_id.values() if step.dynamic), default=0)
    return read | {
        step_id
        for step_id, position in ladder.positions.items()
        if position < last_dynamic or (successors[position] & readers_of_previous) - {position}
    }


def _field_references(fields: Iterable[object]) -> list[StepRef]:
    references = []
    for field in fields:
        if isinstance(field, IngestField):
            references.append(field.source)
        elif isinstance(field, MultiIngestField):
            references += field.source
    return references


def _steps_named(step: Step) -> set[str]:
    references = [source for _, _, source in step.sources if isinstance(source, StepRef)]
    references += _field_references(step.fields)
    named = {name for reference in references for name in (reference.step_id, reference.survivors_of) if name}
    match step.nodes:
        case OutputCount(output_of=step_id) | StepCount(step_id=step_id):
            named.add(step_id)
    return named


def _uses_own_output(step: Step) -> bool:
    hands_off = any(isinstance(action, JumpAction) and action.jump.ladder_id for action in step.actions)
    passes_on = any(source == "output" for _, _, source in step.sources)
    has_effects = step.tool_names or step.slate_edit or step.type == "ask"
    return bool(step.gate or step.slate_write or step.recursion or hands_off or passes_on or has_effects)


def _lint_node_counts(ladder: Ladder, report: Report) -> None:
    calls_left, is_certain = ladder.execution_budget.max_llm_calls, True
    for step in ladder.steps_by_id.values():
        count = _default_count(step, ladder) if step.calls_model else 0
        if count > max(calls_left, 1) and calls_left < MAX_NODES:
            message = f'it asks for {count} nodes with at most {calls_left} calls left. Raise "maxLlmCalls".'
            report.warn(report.location(step, "nodes"), message)
        elif count > MAX_NODES:
            message = f"it asks for {count} nodes, and a step runs at most {MAX_NODES}. Ask for fewer."
            report.warn(report.location(step, "nodes"), message)
        if is_certain:
            calls_left -= min(count, calls_left, MAX_NODES)
        # After a jump, it is unknown which steps have already made their calls.
        is_certain &= not step.dynamic and not any(isinstance(action, JumpAction) for action in step.actions)


def _default_count(step: Step, ladder: Ladder) -> int:
    """The nodes a step asks for with every knob at its default; 0 if that is known only at run time."""
    if isinstance(step.nodes, KnobCount):
        return max(0, int(ladder.knobs[step.nodes.knob].initial))
    if step.nodes is None:
        return 0 if step.for_each else 1
    return step.nodes if isinstance(step.nodes, int) else 0
