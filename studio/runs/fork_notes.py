"""Short phrases that tell a fork from its siblings in the list: where it starts, and what was changed."""

from collections.abc import Iterable, Iterator

from runtime import events as ev
from runtime.engine.state import RunState
from runtime.traces.feedback import MAX_FORK_NOTE_LENGTH, MAX_FORK_NOTES


def describe_fork(options: ev.NamedOptions, program: ev.Program, fork: RunState) -> list[str]:
    """`options` and `program` are the parent's, at the step where the fork starts."""
    assert fork.pause
    return _shortened([f"from {fork.pause.step_id}", *_changes(options, program, fork)])


def with_edits(notes: list[str], edits: Iterable[ev.Edit]) -> list[str]:
    return _shortened([*notes, *map(_edited, edits)])


def _changes(before: ev.NamedOptions, program: ev.Program, fork: RunState) -> Iterator[str]:
    after, ladder = fork.options, fork.top.program
    if ladder.source != program.source:
        yield f"ladder v{ladder.version}"
    for name in ("model", "temperature", "max_tokens"):
        if (value := getattr(after, name)) != getattr(before, name):
            yield f"{name.replace('_', ' ')} {value}"
    yield from (f"{knob} = {value:g}" for knob, value in after.knobs.items() if value != before.knobs.get(knob))
    for step_id in before.overrides | after.overrides:
        if (override := after.overrides.get(step_id)) != before.overrides.get(step_id):
            yield f"{step_id} on {override.model}" if override and override.model else f"settings of {step_id}"
    if after.budget != before.budget:
        yield "other ceilings"


def _edited(edit: ev.Edit) -> str:
    return f"{edit.file} edited" if isinstance(edit, ev.SlateEdit) else f"{edit.kind} of {edit.step_id} edited"


def _shortened(notes: list[str]) -> list[str]:
    return list(dict.fromkeys(note[:MAX_FORK_NOTE_LENGTH] for note in notes))[:MAX_FORK_NOTES]
