"""A run's log, indexed for running it again: its replies, slates, handoffs, and what people did to it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Literal

from pydantic_core import to_json

from runtime import events as ev
from runtime.engine.calls.settings import settings_of
from runtime.engine.debugger.edits import is_before_gate
from runtime.engine.ports import GivenAnswer
from runtime.engine.starting import begin, with_providers
from runtime.engine.state import RunState, Visit
from runtime.engine.state.fold import apply
from runtime.engine.state.log import Log
from runtime.engine.tools.reuse import is_reusable
from runtime.ladder import MAXIMA, Ceilings
from runtime.ladder.limits import MAX_LOG_CHARACTERS
from runtime.providers.catalog import Catalog
from runtime.providers.port import Call

Handoffs = Literal["recorded", "latest"]
StepKey = tuple[str, int, str, int]
"""An instance's suffix, loop, step and visit: the same in a run and its replay."""
Position = tuple[StepKey, bool]
"""The step that a run is at, and whether it is open."""


@dataclass(slots=True, eq=False)
class RecordedCall:
    content: bytes
    """From `content_of`."""
    pieces: tuple[str, ...]
    """Of its prompt. Calls share the pieces that they have in common."""
    settings: str
    """From `settings_key`."""
    outcome: ev.ModelReply | ev.NodeFailed | None = None
    """None if the run was ended during the call."""

    @property
    def prompt(self) -> str:
        return "".join(self.pieces)


def content_of(request: Call) -> bytes:
    """A digest of what must be the same for a recorded reply to answer a request."""
    return blake2b(to_json([request.messages, request.response_format, request.tools])).digest()


def settings_key(state: RunState, visit: Visit) -> str:
    """The model and the parameters that were asked for."""
    return settings_of(state, visit.step).model_dump_json(exclude={"message_format"})


def step_key(state: RunState, visit: Visit) -> StepKey:
    return _suffix(state), visit.loop, visit.step.id, visit.number


def position_of(state: RunState) -> Position:
    instance, step_id = state.instance, state.instance.cursor or ""
    return (_suffix(state), instance.loop, step_id, instance.visits[instance.loop, step_id]), instance.open is not None


def _suffix(state: RunState) -> str:
    return state.instance.id.removeprefix(state.run_id)


@dataclass(frozen=True, slots=True)
class ExternalEnding:
    """An ending that came from outside the ladder, such as an abort, and the count of milestones before it."""

    error: ev.RunError
    milestones: int


class Recording:
    """With `live`, a call that the recording cannot answer goes to the provider; otherwise it ends the replay."""

    def __init__(self, events: Iterable[ev.Event], *, live: bool = False) -> None:
        self.live = live
        self.calls: dict[tuple[StepKey, int, int], RecordedCall] = {}
        """By step, node number and turn."""
        self.handoffs: dict[tuple[str, str | None], ev.Program] = {}
        """By the id of the ladder that handed off, and the target as it named it."""
        self.slates: dict[str, dict[tuple[str, str, str], ev.SlateFile]] = {}
        self.interventions: dict[Position, list[tuple[int, ev.Intervention]]] = defaultdict(list)
        self.edited_instructions: dict[int, str | None] = {}
        """By the seq of an edit to an instruction, what the ladder itself said."""
        self.tools: list[ev.ToolsLoaded] = []
        self.tool_results: dict[str, ev.ToolOutcome] = {}
        self.answers: dict[StepKey, GivenAnswer] = {}
        self.edits_before_gate: dict[Position, list[int]] = {}
        """The seqs of the outputs that were put in a node's place before its step had been judged."""
        self.troubles: set[StepKey] = set()
        self.external_ending: ExternalEnding | None = None
        self._pieces: dict[str, str] = {}
        self._target: str | None = None
        state = RunState("")
        for event in events:
            self._index(state, event)
            apply(state, event)
        # Not the state itself, whose slates and outputs may be as large as the replay's own.
        self.answer = state.ending and state.ending.output
        self._last_program, self._size = state.top.program, state.size

    @property
    def options(self) -> list[ev.NamedOptions]:
        """Those that the run began with, and those of each fork."""
        return [self.start.options or ev.NamedOptions(), *(changed.options for changed in self._changes)]

    @property
    def programs(self) -> list[ev.Program | None]:
        """The versions of its own ladder that the run went through."""
        return [self.start.program, *(changed.program for changed in self._changes)]

    @property
    def _changes(self) -> list[ev.RunChanged]:
        return [each for found in self.interventions.values() for _, each in found if isinstance(each, ev.RunChanged)]

    def begin(
        self,
        program: ev.Program | None = None,
        maxima: Ceilings = MAXIMA,
        handoffs: Handoffs | None = None,
        catalog: Catalog | None = None,
        traceparent: str | None = None,
    ) -> Log:
        """The replay's first events: the recorded ones, or those of another version. It keeps the log's format.

        Whoever names a version is testing today's ladders, so by default its handoffs go to today's too.
        """
        latest_handoffs = handoffs == "latest" if handoffs else program is not None
        start, last = self.start, self._last_program
        assert start.program is not None
        assert start.options is not None
        if program is None or (program.id, program.source) == (last.id, last.source):
            program, maxima = start.program, maxima if self.live else start.ceilings
        # A log from before the limit must still replay, however large it is.
        log_limit = MAX_LOG_CHARACTERS + (self._size if start.format == 1 else 0)
        rules = {"format": start.format, "log_limit": log_limit, "latest_handoffs": latest_handoffs}
        options = with_providers(start.options, catalog) if catalog else start.options
        return begin(
            program,
            start.inputs,
            options,
            maxima,
            history=start.history,
            given_fields=start.given_fields,
            traceparent=traceparent,
            **rules,
        )

    def _index(self, state: RunState, event: ev.Event) -> None:
        match data := event.data:
            case ev.PipelineStart() if not state.stack:
                self.start = data
            case ev.HandoffStart():
                self._target = data.jump.ladder_id
            case ev.PipelineStart() if state.instance.handing_off:
                program = data.program or state.programs[data.ladder_id, data.version]
                self.handoffs.setdefault((state.instance.program.id, self._target), program)
            case ev.SlateLoaded():
                found = self.slates.setdefault(data.ladder_id, {})
                found |= {file.path: file for file in data.files if file.path not in found}
            case ev.NodeStart(kind="model"):
                visit = state.instance.visit_of(data.step_id)
                pieces = tuple(self._pieces.setdefault(piece, piece) for piece in data.prompt_pieces())
                call = RecordedCall(content_of(data.call), pieces, settings_key(state, visit))
                self.calls[step_key(state, visit), data.node_number, data.turn] = call
            case ev.ModelReply() | ev.NodeFailed():
                visit = state.instance.visit_of(data.step_id)
                # A node that fails over its last reply is replayed from that reply.
                if recorded := self.calls.get((step_key(state, visit), data.node_number, data.turn)):
                    recorded.outcome = recorded.outcome or data
            case ev.RequestAnswered() if (visit := state.instance.visit_of(data.step_id)).kind == "ask":
                self.answers[step_key(state, visit)] = GivenAnswer(data, visit.requests[0].fields)
            case ev.ToolsLoaded():
                self.tools.append(data)
            case ev.ToolResult() if is_reusable(data) or not self.live:
                self.tool_results[data.key] = data.outcome
            case ev.TroubleFound() if state.instance.open:
                self.troubles.add(step_key(state, state.instance.open))
            case ev.Intervention():
                self.interventions[position_of(state)].append((event.seq, data))
                if isinstance(data, ev.EditApplied) and is_before_gate(state, data.edit):
                    self.edits_before_gate.setdefault(position_of(state), []).append(event.seq)
                if isinstance(data, ev.EditApplied) and isinstance(data.edit, ev.PromptEdit):
                    self.edited_instructions[event.seq] = state.instance.ladder.instruction(data.edit.step_id)
            case ev.RunError() if data.code in ("aborted", "handoff", "log_limit") or data.ceiling == "maxSpend":
                self.external_ending = ExternalEnding(data, state.milestones)
