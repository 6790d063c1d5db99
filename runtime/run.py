"""The runtime as a library: one run, held in memory, with the debugger's verbs."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

from runtime.engine import starting
from runtime.engine.debugger import forks, pausing
from runtime.engine.debugger.answers import answer_request
from runtime.engine.debugger.edits import apply_edit
from runtime.engine.debugger.preview import Preview, preview
from runtime.engine.debugger.recording import Handoffs, Recording
from runtime.engine.memory import MemoryJournal, MemoryLibrary
from runtime.engine.ports import Controls, Library
from runtime.engine.runner import Runner
from runtime.engine.state import RunState
from runtime.engine.state.fold import fold
from runtime.engine.state.log import Log
from runtime.engine.wiring import runner_for
from runtime.events import Answer, Edit, Event, Message, OptionChanges, Program, RunOptions
from runtime.providers.catalog import Catalog
from runtime.tools.port import Toolbox


class Run:
    """`Run.start` makes a new run. `Run(events, catalog)` restores one from its log, wherever that ends."""

    def __init__(
        self,
        events: Iterable[Event],
        catalog: Catalog,
        *,
        controls: Controls | None = None,
        library: Library | None = None,
        recording: Recording | None = None,
        tools: Toolbox | None = None,
    ) -> None:
        self._journal = MemoryJournal(events, controls or Controls())
        self._catalog, self._library, self._recording = catalog, library or MemoryLibrary(), recording
        self._tools = tools

    @classmethod
    def start(
        cls,
        program: Program,
        input: str,
        catalog: Catalog,
        *,
        inputs: Mapping[str, object] | None = None,
        history: Iterable[Message] = (),
        options: RunOptions | None = None,
        controls: Controls | None = None,
        library: Library | None = None,
        tools: Toolbox | None = None,
    ) -> Self:
        """Nothing is called until `events` or `finish` is awaited."""
        named = starting.name_models(options or RunOptions(), program.ladder, catalog)
        gathered = starting.gather_inputs(program.ladder, input, inputs, named.timezone)
        log = starting.begin(program, gathered, named, history=tuple(history))
        return cls(log.take(), catalog, controls=controls, library=library, tools=tools)

    @property
    def log(self) -> list[Event]:
        return self._journal.events

    @property
    def state(self) -> RunState:
        """A fresh fold of the log."""
        return fold(self.log)

    async def finish(self) -> RunState:
        """Drive the run until it pauses or ends."""
        runner = self._runner()
        await runner.drive()
        return runner.log.state

    async def events(self, after: int = 0) -> AsyncIterator[Event]:
        """Drive the run as `finish` does, yielding each event that follows the seq `after`."""
        driving = asyncio.create_task(self._runner().drive())
        driving.add_done_callback(lambda _: self._journal.grown.set())
        try:
            while after < len(self.log) or not driving.done():
                if after < len(self.log):
                    yield self.log[after]
                    after += 1
                else:
                    await self._journal.grown.wait()
                    self._journal.grown.clear()
            driving.result()
        finally:
            driving.cancel()

    def pause(self) -> None:
        self._control(pause_request="requested")

    def abort(self) -> None:
        self._journal.aborted.set()

    def resume(self, at: str | None = None, *, stepping: bool = False) -> None:
        """Let the next `finish` continue: to the next pause, or with `stepping` for one step."""
        with self._while_paused() as log:
            pausing.resume(log, at)
        self._control(pause_request=None, stepping=stepping)

    def edit(self, *edits: Edit) -> None:
        """All of them, or with `RefusedError` none."""
        with self._while_paused() as log:
            if log.state.requests:
                raise starting.RefusedError(pausing.WAITING_FOR_ANSWER)
            for edit in edits:
                apply_edit(log, edit)

    def answer(self, request_id: str, *, by: str | None = None, **answer: Any) -> None:
        """Answer one of `state.requests` with the fields of an `Answer`. After the last, `finish` continues."""
        with self._while_paused() as log:
            answer_request(log, Answer(request_id=request_id, **answer), by)

    def preview(self) -> Preview:
        return preview(self.state, self._catalog)

    def fork(
        self,
        at: int,
        *,
        program: Program | None = None,
        model: str | None = None,
        knobs: Mapping[str, float] | None = None,
        **changes: Any,
    ) -> "Run":
        """A new run, paused before the step whose `step_start` has the seq `at`. `changes` are `OptionChanges`."""
        run_id = starting.new_run_id()
        prefix = [event.moved_to(run_id) for event in self.log[: forks.fork_point(self.log, at) - 1]]
        log = Log(fold(prefix))
        later = self.log[len(prefix) :]
        asked = OptionChanges(model=model, knobs=dict(knobs or {}), **changes)
        forks.fork(log, self.log[0].run_id, catalog=self._catalog, changes=asked, program=program, later=later)
        return Run([*prefix, *log.take()], self._catalog, library=self._library, tools=self._tools)

    def replay(self, program: Program | None = None, *, live: bool = False, handoffs: Handoffs | None = None) -> "Run":
        recording = Recording(self.log, live=live)
        return Run(
            recording.begin(program, handoffs=handoffs, catalog=self._catalog).take(),
            self._catalog,
            library=self._library,
            recording=recording,
            tools=self._tools,
        )

    def _runner(self) -> Runner:
        state, self._journal = self.state, self._journal.renewed()
        runner = runner_for(state, self._journal, self._library, self._catalog, self._recording, toolbox=self._tools)
        visit = state.instance.open
        if visit and any(member.having("streaming") for member in visit.members):
            pausing.recover(runner.log, self._catalog)
        return runner

    @contextmanager
    def _while_paused(self) -> Iterator[Log]:
        log = Log(self.state)
        if log.state.pause is None:
            raise starting.RefusedError("The run is not paused.")
        yield log
        self.log.extend(log.take())

    def _control(self, **changes: object) -> None:
        self._journal.controls = self._journal.controls.model_copy(update=changes)
