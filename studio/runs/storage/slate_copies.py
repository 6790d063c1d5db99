"""What a run has seen of a slate file, by its log."""

from runtime import events as ev
from runtime.engine.state import RunState
from runtime.engine.state.fold import apply
from studio.runs.models import Run
from studio.runs.storage.reading import read_outcomes
from studio.slates.store import CopyHistory, FilePath


def copy_history(run: Run, ladder_id: str, path: FilePath) -> CopyHistory:
    """The run must have loaded that file."""
    state, history, last = RunState(""), None, None
    for event in read_outcomes(run.id, last=run.last_seq):
        apply(state, event)
        if (file := state.slates.get(ladder_id, {}).get(path)) is None or file is last:
            continue
        history, last = history or CopyHistory(read_at=event.time), file
        history.add(file)
        match event.data:
            case ev.SlateWritten() | ev.EditApplied(edit=ev.SlateEdit(persist=True)):
                history.changes += 1
    assert history is not None
    return history
