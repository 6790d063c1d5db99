"""What the runner needs from outside. `memory.py` has a journal and a library; the studio's are in its database.

Two more ports are beside the calls that use them: `calls/replies.py` and `calls/host.py`.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from decimal import Decimal
from typing import Annotated, Literal, NamedTuple, Protocol

from pydantic import ConfigDict, Field

from runtime.engine.actions import Action
from runtime.engine.state import Node, RunState, ToolUse, Visit
from runtime.engine.state.log import Compute, Log, T
from runtime.events import Event, Program, RequestAnswered, SlateFile, ToolOutcome
from runtime.events.requests import ShownField
from runtime.wire import Wire, omitted_when


class Breakpoint(Wire):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    step_id: str
    loop_index: Annotated[int, Field(ge=0)] | None = None
    tools: bool = omitted_when(False, description="Stop at each of the step's tool calls, and not before the step.")


class Controls(Wire):
    """What people have asked of a run. They decide when it pauses, and so are not part of its log."""

    breakpoints: list[Breakpoint] = []
    stepping: bool = False
    pause_above_usd: Decimal | None = None
    pause_on_trouble: bool = False
    pause_request: Literal["requested", "recovered"] | None = None


class Journal(Protocol):
    """Where one run's events are stored, and where its controls come from."""

    controls: Controls
    aborted: asyncio.Event

    async def commit(self, state: RunState, events: Sequence[Event], opening: Sequence[Event]) -> bool:
        """Store `events`, which led to `state`, and refresh the controls.

        `opening` starts a step. It is stored in the same transaction only if the controls are still as the engine
        saw them, so no step starts once a pause request has been answered. Returns whether it was stored.
        """


class MissingLadderError(LookupError):
    """A handoff's target does not exist, or may not be read."""


class Library(Protocol):
    """The ladders and stored slates that a run can reach."""

    async def find(self, ladder_id: str, within: Program) -> Program:
        """The target of a handoff written in `within`, or `MissingLadderError`."""

    async def stored_files(self, ladder_id: str) -> list[SlateFile]: ...


class Resources(Protocol):
    """One run's share of the process, which keeps its work from holding up other runs."""

    @property
    def compute(self) -> Compute:
        """It blocks, so it is for use `in_thread`."""

    async def in_thread(self, work: Callable[[], T]) -> T: ...

    def sandbox(self) -> AbstractAsyncContextManager[object]:
        """Wait for a turn to run code."""

    async def keep(self, characters: int) -> None:
        """Wait until the run's state may be that large."""

    def sending(self, characters: int) -> AbstractAsyncContextManager[None]:
        """Wait until a prompt of that size may be built, and hold its memory for the block."""


class GivenAnswer(NamedTuple):
    answer: RequestAnswered
    shown: list[ShownField] | None = None
    """The fields that it was given about, if a person gave it."""


class Debugger(Protocol):
    """What people do to a run: now, through its controls, or again, from the log that it replays.

    A method that returns True has changed the run, so the runner works out its next action again.
    """

    def before(self, log: Log, action: Action) -> bool: ...

    def after_calls(self, log: Log) -> bool:
        """Between a step's calls and its gate."""

    def holds_trouble(self, state: RunState, visit: Visit) -> bool:
        """Whether the step stays open for a person if it would end the run."""

    @property
    def can_ask(self) -> bool:
        """Whether the run can wait for a person."""

    @property
    def simulates_tools(self) -> bool:
        """Whether a call that has effects, or needs confirming, is skipped."""

    def stops_at_tools(self, state: RunState, visit: Visit) -> bool: ...

    def recorded_result(self, state: RunState, key: str) -> ToolOutcome | None:
        """What the same tool call gave in the run that this one was made from."""

    def may_run_tool(self, visit: Visit, node: Node, use: ToolUse) -> bool:
        """Asked for a call with no recorded result. If not, the call is left as it is."""

    def given_answer(self, state: RunState, visit: Visit) -> GivenAnswer | None:
        """The answer to an ask step, if nobody has to be asked for it."""

    def note_unanswered(self, visit: Visit, node: Node, what: str) -> None:
        """A node of a run that cannot ask is left without its answer."""
