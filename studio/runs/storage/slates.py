"""From a run's own copy of a slate to the stored one."""

from collections.abc import Iterable

from runtime import events as ev
from runtime.engine.slates.files import declared_files
from runtime.engine.state import RunState
from runtime.ladder import Folder
from studio.runs.models import Run
from studio.slates.store import Author, SlateStore
from studio.slates.writes import FileWrites


def store_of(run: Run, state: RunState, ladder_id: str) -> SlateStore:
    program = next((each for each in list(state.programs.values()) if each.id == ladder_id), None)
    return SlateStore(run.user_id, ladder_id, state.options.slate_scope or "", program)


def declaration(
    state: RunState, ladder_id: str, path: tuple[str, str, str], first: ev.Program | None = None
) -> tuple[ev.SlateFile, Folder]:
    """A file as it begins, and its folder, in `first` or else the latest version of that ladder that the run met."""
    programs = [*state.programs.values(), *([first] if first else [])]  # A copy, as the engine may go on meanwhile.
    slate, folder_name, name = path
    added = ev.SlateFile(slate=slate, folder=folder_name, file=name, content="")
    return next(
        (file, folder)
        for program in reversed(programs)
        if program.id == ladder_id and (folder := program.ladder.folder(*path[:2]))
        for file in (*declared_files(program.ladder), *([added] if folder.shared else []))
        if file.path == path
    )


def stored_writes(run: Run, state: RunState, events: Iterable[ev.Event]) -> list[FileWrites]:
    """The writes among the events, by file. The files are sorted, so that commits lock them in one order."""
    files: dict[tuple[str, tuple[str, str, str]], FileWrites] = {}
    for event in events if run.writes_stored_slates else ():
        if isinstance(write := event.data, ev.SlateWritten) and write.operation:
            key = write.ladder_id, (write.slate, write.folder, write.file)
            if key not in files:
                store, copy = store_of(run, state, write.ladder_id), state.slates[write.ladder_id].get(key[1])
                files[key] = FileWrites(store, *declaration(state, *key), len(copy.content) if copy else 0)
            by = Author(
                run_id=run.id, step_id=write.step_id, node_number=write.node_number, loop_index=write.loop_index
            )
            files[key].writes.append((write.operation, by))
    return [files[key] for key in sorted(files)]
