"""Edits by hand: checked against the paused run, then recorded as events."""

from pydantic import JsonValue

from runtime.engine.slates import files as slate_files
from runtime.engine.starting import RefusedError
from runtime.engine.state import Node, RunState, Visit
from runtime.engine.state.log import Log
from runtime.events import CallsEnded, Edit, EditApplied, OutputEdit, PromptEdit, SlateEdit, VerdictEdit
from runtime.ladder import Step, suggest

MAX_TEXT_BYTES = 4 * 1024 * 1024


def apply_edit(log: Log, edit: Edit, by: str | None = None, recorded_seq: int | None = None) -> None:
    """Raises `RefusedError` before emitting anything, if the edit does not fit the run."""
    state, visit = log.state, None
    if any(isinstance(text, str) and len(text.encode()) > MAX_TEXT_BYTES for _, text in edit):
        raise RefusedError("An edit may hold at most 4 MB of text.")
    replaced: JsonValue
    match edit:
        case SlateEdit():
            replaced = _check_slate_edit(state, edit)
        case OutputEdit():
            visit, node = _node(state, edit)
            replaced = node.output if node.status == "done" else None
        case VerdictEdit():
            visit, node = _node(state, edit)
            if node.status != "done":
                raise RefusedError(
                    f'Node {node.number} of "{edit.step_id}" has no output. Give it one to make it a survivor.'
                )
            replaced = node.survives
        case PromptEdit():
            if not (step := _step(state, edit.step_id)).calls_model:
                raise RefusedError(
                    f'"{step.id}" calls no model, so it has no instruction. Edit its output, or the ladder.'
                )
            replaced = state.instruction(step)
    log.emit(
        EditApplied(
            loop_index=state.instance.loop,
            visit=visit.number if visit else None,
            ladder_id=state.instance.program.id,
            edit=edit,
            replaced=replaced,
            by=by,
            recorded_seq=recorded_seq,
        )
    )


def is_before_gate(state: RunState, edit: Edit) -> bool:
    """Whether it gives an output to a node of the open step, which is still to be judged and completed."""
    visit = state.instance.open
    if visit is None or visit.troubled or not isinstance(edit, OutputEdit):
        return False
    return any(member.step.id == edit.step_id and member.calls_ended for member in visit.members)


def edit_before_gate(log: Log, edit: OutputEdit, by: str | None = None, recorded_seq: int | None = None) -> None:
    """The gate, the slate writes and a sequential step's later nodes then use the new output."""
    log.emit(CallsEnded(**log.state.instance.visit_of(edit.step_id).place))
    apply_edit(log, edit, by, recorded_seq)


def _check_slate_edit(state: RunState, edit: SlateEdit) -> JsonValue:
    files = {file.path: file for file in state.files}
    path = (edit.slate, edit.folder, edit.file)
    folder = state.instance.ladder.folder(edit.slate, edit.folder)
    if folder is None or path not in files:
        name = "/".join(path)
        raise RefusedError(
            f'This ladder has no slate file "{name}".{suggest(name, ["/".join(known) for known in files])}'
        )
    file = files[path]
    try:
        slate_files.set_by_hand(file, folder, state.clock, content=edit.content, metatag=edit.metatag, value=edit.value)
    except slate_files.WriteRefusedError as refusal:
        raise RefusedError(str(refusal)) from None
    return file.metatags.get(edit.metatag) if edit.metatag else file.content


def _step(state: RunState, step_id: str) -> Step:
    steps = {step.id: step for step in state.instance.ladder.steps_by_id.values() if step.type != "group"}
    if step_id not in steps:
        raise RefusedError(f'"{step_id}" is not a step that calls a model.{suggest(step_id, list(steps))}')
    return steps[step_id]


def _node(state: RunState, edit: OutputEdit | VerdictEdit) -> tuple[Visit, Node]:
    instance = state.instance
    visit = instance.results.get((instance.loop, _step(state, edit.step_id).id))
    if visit is None:
        raise RefusedError(f'Step "{edit.step_id}" has not run in this loop, so it has no nodes to edit.')
    if edit.node_number not in visit.nodes:
        numbers = ", ".join(map(str, visit.nodes)) or "none"
        raise RefusedError(f'Step "{edit.step_id}" has no node {edit.node_number}. Its nodes are: {numbers}.')
    return visit, visit.nodes[edit.node_number]
