"""A ladder's reads and writes of its slates, as events."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from runtime.engine.slates import files as slate_files
from runtime.engine.slates.files import Written
from runtime.engine.state import RunState, Visit
from runtime.engine.state.log import Log
from runtime.engine.steps.sources import Reader
from runtime.events import Operation, RunError, SlateFile, SlateLoaded, SlateWritten
from runtime.ladder import SlateRef, SlateWrite, Write, find_json
from runtime.ladder.matching import json_effort
from runtime.ladder.outputs import LIST_OF_OBJECTS
from runtime.ladder.writes import Selected
from runtime.wire import as_text


def needs_slates(state: RunState) -> bool:
    program = state.instance.program
    return bool(program.ladder.slates) and (program.id, program.version) not in state.slates_loaded


def load_slates(log: Log, stored: Iterable[SlateFile]) -> None:
    """Take the run's copy. What the run has already written, under another version of this ladder, is kept."""
    program = log.state.instance.program
    own = log.state.slates.get(program.id, {}).values()
    files = slate_files.declared_files(program.ladder, [*stored, *own])
    log.emit(SlateLoaded(ladder_id=program.id, version=program.version, files=files))


def store_outputs(log: Log, visit: Visit) -> None:
    """The edits of each finished node in turn, and then the step's `slateWrite` for each."""
    _store_edits(log, visit)
    if (rule := visit.step.slate_write) is None or visit.is_rejected:
        return
    selections: dict[int | None, Selected] = {}
    for node in visit.having("done"):
        select = partial(rule.select, node.output, json_by_type=log.state.json_by_type)
        selections[node.number] = selected = log.compute(select, json_effort(len(node.output), rule.match))
        if rule.on == "overwrite" and not selected.refusal:
            break
    _write(log, visit, rule, selections)


def _store_edits(log: Log, visit: Visit) -> None:
    if (tool := visit.step.slate_edit) is None:
        return
    for node in visit.having("done"):
        for edit in node.slate_edits:
            to, operation = SlateRef(**dict(tool.to), file=edit.file), Operation(on="edit", value=edit.ops)
            _record(log, visit, to, node.number, operation, *_results(log, to, [operation]))


def follow_write(log: Log, visit: Visit, write: Write) -> None:
    """A `write` action."""
    value = Reader(log.state, visit).source(write.source)
    selected = (
        Selected(_value_to_write(log, write, value.text)) if value else Selected(refusal="Its source has no value.")
    )
    _write(log, visit, write, {None: selected})


def _value_to_write(log: Log, write: Write, text: str) -> object:
    to = write.to
    folder = log.state.instance.ladder.folder(to.slate, to.folder)
    metatag = folder.metatag(to.file or "", to.metatag) if folder and to.metatag else None
    if log.state.json_by_type and (write.on == "mergeByKey" or (metatag and metatag.type == "object")):
        return log.compute(partial(_objects_in, text), json_effort(len(text)))
    return text


def _objects_in(text: str) -> object:
    """The text as it is, unless other JSON comes before its objects and would be taken for them."""
    found = find_json(text, ["object", LIST_OF_OBJECTS])
    return text if found is None or found == find_json(text) else found.value


def _write(log: Log, visit: Visit, rule: SlateWrite | Write, selections: Mapping[int | None, Selected]) -> None:
    """`selections` are by node number."""
    to = rule.to
    operations = {
        number: Operation(on=rule.on, value=selected.value, key=rule.key, metatag=to.metatag)
        for number, selected in selections.items()
        if not selected.refusal
    }
    results = dict(zip(operations, _results(log, to, list(operations.values())), strict=True))
    for number, selected in selections.items():
        if number in results:
            _record(log, visit, to, number, operations[number], results[number])
        else:
            log.emit(SlateWritten(**_about(log, visit, to, number), applied=False, reason=selected.refusal))


def _record(log: Log, visit: Visit, to: SlateRef, number: int | None, operation: Operation, result: Written) -> None:
    about = _about(log, visit, to, number)
    if result.refusal:
        message = f'Step "{visit.step.id}" could not write to {to.slate}/{to.folder}/{to.file}. {result.refusal}'
        log.emit(
            SlateWritten(**about, applied=False, reason=result.refusal),
            RunError(**visit.place, message=message, code="slate", non_fatal=True),
        )
    else:
        outcome = {"evicted": result.evicted or None, "patch": result.patch, "value": result.value}
        log.emit(SlateWritten(**about, **outcome, applied=True, operation=operation, written=as_text(operation.value)))


def _about(log: Log, visit: Visit, to: SlateRef, number: int | None) -> dict[str, Any]:
    target = {"slate": to.slate, "folder": to.folder, "file": to.file, "metatag": to.metatag}
    return visit.place | target | {"ladder_id": log.state.instance.program.id, "node_number": number}


def _results(log: Log, to: SlateRef, operations: list[Operation]) -> list[Written]:
    state = log.state
    folder = state.instance.ladder.folder(to.slate, to.folder)
    file = state.slates.get(state.instance.program.id, {}).get((to.slate, to.folder, to.file or ""))
    if folder is None or file is None:
        return [Written(refusal="This version of the ladder does not declare that file.")] * len(operations)
    if state.log_is_full:
        return [Written(refusal="The run's log is full.")] * len(operations)
    work = partial(slate_files.write_all, file, folder, operations, size_limit=state.format > 1)
    return log.compute(work, slate_files.write_effort(file, operations))
