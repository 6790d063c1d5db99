"""From a run's own copy of a slate to the stored one."""

from collections.abc import Callable
from functools import partial

from runtime import events as ev
from runtime.engine.slates.files import declared_files
from runtime.engine.state import RunState
from runtime.ladder import Folder
from studio.runs.models import Run
from studio.slates.store import Author, SlateStore


def store_of(run: Run, state: RunState, ladder_id: str) -> SlateStore:
    return SlateStore(run.user_id, ladder_id, state.options.slate_scope or "")


def declaration(state: RunState, ladder_id: str, path: tuple[str, str, str]) -> tuple[ev.SlateFile, Folder]:
    """A file as it begins, and its folder, in the latest version of that ladder that the run has met."""
    return next(
        (file, folder)
        for program in reversed(state.programs.values())
        if program.id == ladder_id and (folder := program.ladder.folder(*path[:2]))
        for file in declared_files(program.ladder)
        if file.path == path
    )


def stored_write(run: Run, state: RunState, write: ev.SlateWritten, operation: ev.Operation) -> Callable[[], None]:
    initial, folder = declaration(state, write.ladder_id, (write.slate, write.folder, write.file))
    by = Author(run_id=run.id, step_id=write.step_id, node_number=write.node_number, loop_index=write.loop_index)
    return partial(store_of(run, state, write.ladder_id).apply, initial, folder, operation, by)
