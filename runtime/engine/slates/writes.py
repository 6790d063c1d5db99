"""A ladder's reads and writes of its slates, as events."""

from collections.abc import Iterable
from typing import Any

from runtime.engine.slates import files as slate_files
from runtime.engine.state import RunState, Visit
from runtime.engine.state.log import Log
from runtime.engine.steps.sources import Reader
from runtime.events import Operation, RunError, SlateFile, SlateLoaded, SlateWritten
from runtime.ladder import SlateRef, SlateWrite, Write, find_json
from runtime.ladder.outputs import LIST_OF_OBJECTS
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
    """The step's `slateWrite`, for each finished node in turn."""
    if (rule := visit.step.slate_write) is None:
        return
    for node in visit.having("done"):
        about = _about(log.state, visit, rule.to) | {"node_number": node.number}
        selected = rule.select(node.output, json_by_type=log.state.json_by_type)
        if selected.refusal:
            log.emit(SlateWritten(**about, applied=False, reason=selected.refusal))
            continue
        _write(log, visit, about, rule, selected.value)
        if rule.on == "overwrite":
            return


def follow_write(log: Log, visit: Visit, write: Write) -> None:
    """A `write` action."""
    about = _about(log.state, visit, write.to)
    if value := Reader(log.state, visit).source(write.source):
        _write(log, visit, about, write, _value_to_write(log.state, write, value.text))
    else:
        log.emit(SlateWritten(**about, applied=False, reason="Its source has no value."))


def _value_to_write(state: RunState, write: Write, text: str) -> object:
    """Where the target takes objects, the first JSON of that kind in the text. Otherwise the text."""
    to = write.to
    folder = state.instance.ladder.folder(to.slate, to.folder)
    metatag = folder.metatag(to.file or "", to.metatag) if folder and to.metatag else None
    if not state.json_by_type or not (write.on == "mergeByKey" or (metatag and metatag.type == "object")):
        return text
    found = find_json(text, ["object", LIST_OF_OBJECTS])
    return text if found is None or found == find_json(text) else found.value


def _about(state: RunState, visit: Visit, to: SlateRef) -> dict[str, Any]:
    target = {"slate": to.slate, "folder": to.folder, "file": to.file, "metatag": to.metatag}
    return visit.place | target | {"ladder_id": state.instance.program.id}


def _write(log: Log, visit: Visit, about: dict[str, Any], rule: SlateWrite | Write, value: Any) -> None:
    state, to = log.state, rule.to
    folder = state.instance.ladder.folder(to.slate, to.folder)
    old = state.slates.get(state.instance.program.id, {}).get((to.slate, to.folder, to.file or ""))
    operation = Operation(on=rule.on, value=value, key=rule.key, metatag=to.metatag)
    try:
        if folder is None or old is None:
            raise slate_files.WriteRefusedError("This version of the ladder does not declare that file.")
        written = slate_files.write(old, folder, operation, state.clock)
    except slate_files.WriteRefusedError as refusal:
        message = f'Step "{visit.step.id}" could not write to {to.slate}/{to.folder}/{to.file}. {refusal}'
        log.emit(
            SlateWritten(**about, applied=False, reason=str(refusal)),
            RunError(**visit.place, message=message, code="slate", non_fatal=True),
        )
        return
    log.emit(
        SlateWritten(
            **about,
            applied=True,
            operation=operation,
            written=as_text(value),
            evicted=written.evicted or None,
            patch=None if to.metatag else slate_files.make_patch(old.content, written.file.content),
            value=written.file.metatags[to.metatag] if to.metatag else None,
        )
    )
