"""The engine's two ports, on the studio's database."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from runtime.engine.ports import Controls, MissingLadderError
from runtime.engine.state import RunState
from runtime.events import Event, Program, SlateFile, SlateWritten
from studio.ladders.handoffs import find_target
from studio.refusals import Refusal
from studio.runs.driving.writer import Commit, ControlsRow, Writer
from studio.runs.models import Run
from studio.runs.storage.slates import store_of
from studio.runs.storage.threads import in_database
from studio.runs.storage.writing import Batch, summary
from studio.runs.working_time import WorkClock
from studio.slates.writes import SMALL_CHARACTERS

QUICK_TO_ENCODE = 32_000
"""As the log's limit counts: a prompt of half a megabyte, or a few hundred small events."""
_encoders = ThreadPoolExecutor(2, thread_name_prefix="encoder")


class DatabaseJournal:
    def __init__(self, run: Run, writer: Writer) -> None:
        self._run, self._writer = run, writer
        self._stored_through, self._controls_version = run.last_seq, run.controls_version
        self._clock = WorkClock.of(run)
        self.controls = run.controls
        self.aborted = asyncio.Event()
        if run.abort_requested:
            self.aborted.set()

    async def commit(self, state: RunState, events: Sequence[Event], opening: Sequence[Event]) -> bool:
        run, through = self._run, state.seq
        columns = summary(state, events)
        if _is_slow_to_encode(state, events):
            batch = await asyncio.get_running_loop().run_in_executor(_encoders, Batch, run, state, events)
        else:
            batch = Batch(run, state, events)
        batches = batch, Batch(run, state, opening)
        if self._clock.was_interrupted(events):
            await in_database.with_retries(self._clock.catch_up, run.id, self._stored_through)
        columns |= self._clock.advance(events)
        commit = Commit(run.id, run.epoch, self._stored_through, self._controls_version, columns, *batches)
        changed = await self._writer.commit(commit)
        self._stored_through = through + (0 if changed else len(opening))
        if changed:
            self._take(changed)
        return changed is None

    def _take(self, row: ControlsRow) -> None:
        self._controls_version, self.controls = row.controls_version, Controls.model_validate(row.stored_controls)
        if row.abort_requested:
            self.aborted.set()


def _is_slow_to_encode(state: RunState, events: Sequence[Event]) -> bool:
    writes = (event.data for event in events if isinstance(event.data, SlateWritten))
    is_large = sum(event.data.size for event in events) > QUICK_TO_ENCODE
    return is_large or any(_may_be_large(state, write) for write in writes)


def _may_be_large(state: RunState, write: SlateWritten) -> bool:
    """A write's event can hold a copy of its file, and a step can have one for each node."""
    texts = (write.evicted or "", *(piece for piece in write.patch or () if isinstance(piece, str)))
    return state.size + sum(map(len, texts)) > SMALL_CHARACTERS


class DatabaseLibrary:
    def __init__(self, run: Run, state: RunState) -> None:
        self._run, self._state = run, state

    async def find(self, ladder_id: str, within: Program) -> Program:
        try:
            return await in_database.with_retries(lambda: find_target(self._run.user, ladder_id, within).program)
        except Refusal as refusal:
            raise MissingLadderError(refusal.detail) from None

    async def stored_files(self, ladder_id: str) -> list[SlateFile]:
        store = store_of(self._run, self._state, ladder_id)
        return await in_database.with_retries(store.files_for, self._state.instance.program)
