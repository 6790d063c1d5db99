"""A log's model calls: one record for each, gathered from all the events about it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Literal

from runtime import events as ev
from runtime.events.calls import Kind
from runtime.providers.endings import ReplyEnding
from runtime.providers.port import JsonObject, Message, Role, Usage, labelled
from runtime.traces.tool_calls import ToolCallRecord

Edited = Literal["prompt", "output", "verdict"]


@dataclass(slots=True, kw_only=True)
class CallRecord:
    """One node's call, with all its turns and attempts."""

    seq: int
    """Of its first `node_start`."""
    instance_id: str
    depth: int
    ladder_id: str
    version: int | None
    loop_index: int
    step_id: str
    step_name: str
    group_id: str | None
    visit: int
    node_number: int
    heading: str | None
    node_heading: str | None
    kind: Kind = "model"
    provider: str
    model: str
    started_at: datetime
    ended_at: datetime | None = None
    status: Literal["running", "completed", "failed"] = "running"
    """The provider's outcome, whatever a person wrote in afterwards."""
    turns: int = 1
    attempts: int = 1
    """Over all its turns."""
    billed_turns: int = 0
    """What it adds to the run's count of model calls."""
    tool_calls: list[ToolCallRecord] = field(default_factory=list)
    error: str | None = None
    finish_reason: str | None = None
    ending: ReplyEnding | None = None
    """Of its last reply; None if it got none."""
    model_output: str | None = None
    output: str | None = None
    """`model_output`, or what a person put in its place."""
    usage: Usage = field(default_factory=Usage)
    priced_usd: Decimal = Decimal(0)
    """The sum over the attempts that have a price."""
    unpriced: bool = False
    estimated: bool = False
    reused: bool = False
    inherited: bool = False
    """A fork's parent made it."""
    pruned: bool = False
    pruned_reason: str | None = None
    answer: ev.RequestAnswered | None = field(default=None, repr=False)
    """To an ask step's question."""
    rejected: bool = False
    """A person rejected its output or, for an ask step, its output is the reason for that."""
    superseded: bool = False
    """The step recursed, and its child's answer took the place of this output."""
    edited: tuple[Edited, ...] = ()
    """What a person changed: the step's instruction before the call, or its output or verdict after it."""
    message_pieces: tuple[tuple[Role, tuple[str, ...]], ...] = field(default=(), repr=False)
    tools: tuple[JsonObject, ...] = field(default=(), repr=False)
    """The functions offered at its first turn."""
    conversation_pieces: tuple[tuple[Message, tuple[str, ...]], ...] = field(default=(), repr=False)
    """Each message without its content, and that content."""

    @property
    def conversation(self) -> list[Message]:
        """What was sent once its last tool call had a result. Turns that only repair an answer are left out."""
        joined = [each.model_copy(update={"content": "".join(pieces)}) for each, pieces in self.conversation_pieces]
        return joined or self.messages

    @property
    def messages(self) -> list[Message]:
        """Of its first turn. Joined anew on each use, since calls share the pieces that they have in common."""
        return [Message(role=role, content="".join(pieces)) for role, pieces in self.message_pieces]

    @property
    def prompt_pieces(self) -> tuple[str, ...]:
        return labelled(self.message_pieces)

    @property
    def prompt(self) -> str:
        return "".join(self.prompt_pieces)

    @property
    def cost_usd(self) -> Decimal | None:
        return None if self.unpriced else self.priced_usd

    @property
    def survives(self) -> bool:
        return self.output is not None and not (self.pruned or self.rejected)

    @property
    def duration_ms(self) -> int | None:
        return round((self.ended_at - self.started_at).total_seconds() * 1000) if self.ended_at else None


def calls_of(events: Iterable[ev.Event], *, prompts: bool = True) -> list[CallRecord]:
    """In order of start. The events are read once and not kept, and the tokens may be left out."""
    gatherer = CallGatherer(prompts=prompts)
    for event in events:
        gatherer.add(event)
    return gatherer.calls


class CallGatherer:
    """`calls_of` an event at a time, for a reader that wants more from the same pass.

    No record is final before the log's end: a later edit may change it, and a later fork makes it inherited.
    """

    def __init__(self, *, prompts: bool = True) -> None:
        self.calls: list[CallRecord] = []
        self._keeps_prompts = prompts
        self._pieces: dict[str, str] = {}
        self._instances: dict[str, ev.PipelineStart] = {}
        self._latest_at_depth: dict[int, str] = {}
        self._answers: dict[tuple[str, str], ev.RequestAnswered] = {}
        self._steps: dict[tuple[str, str], ev.StepStart] = {}
        self._visits: dict[tuple[str, int, str, int | None], dict[int, CallRecord]] = {}
        self._tool_calls: dict[str, ToolCallRecord] = {}
        self._edited_prompts: set[tuple[str, str]] = set()

    def add(self, event: ev.Event) -> None:
        match data := event.data:
            case ev.PipelineStart():
                self._instances[event.instance_id] = data.model_copy(update={"inputs": {}, "program": None})
                self._latest_at_depth[data.depth] = event.instance_id
            case ev.RunChanged(program=ev.Program() as program):
                self._change_ladder(event.run_id, program)
            case ev.StepStart():
                self._steps[event.instance_id, data.step_id] = data
            case ev.NodeStart():
                self._start(event, data)
            case ev.TurnComplete():
                self._finish_turn(self._nodes(event, data)[data.node_number], data, event.time)
            case ev.ToolCall():
                self._tool_calls[data.call_id].start(data, event.time)
            case ev.ToolResult():
                self._tool_calls[data.call_id].finish(data, event.time)
            case ev.RequestAnswered():
                self._answers[event.instance_id, data.step_id] = data
            case ev.NodeComplete(rejected=True):
                self._reject(self._nodes(event, data)[data.node_number], data, event.time)
            case ev.Bill():
                _bill(self._nodes(event, data)[data.node_number], data, event.time)
            case ev.NodeFailed():
                call = self._nodes(event, data)[data.node_number]
                call.status, call.error = "failed", data.message
            case ev.GateEvaluated():
                self._prune(self._nodes(event, data), data)
            case ev.RecursionComplete(output=str()):
                for call in self._nodes(event, data).values():
                    call.superseded = True
            case ev.EditApplied():
                self._edit(event, data)
            case ev.Forked():
                for call in self.calls:
                    call.inherited = True

    def _nodes(self, event: ev.Event, data: ev.AboutStep) -> dict[int, CallRecord]:
        return self._visits.setdefault((event.instance_id, data.loop_index, data.step_id, data.visit), {})

    def _change_ladder(self, run_id: str, program: ev.Program) -> None:
        own = self._instances[run_id].ladder_id
        for id, start in self._instances.items():
            if start.ladder_id == own:
                self._instances[id] = start.model_copy(update={"ladder_id": program.id, "version": program.version})

    def _start(self, event: ev.Event, data: ev.NodeStart) -> None:
        nodes = self._nodes(event, data)
        if call := nodes.get(data.node_number):
            call.turns, call.attempts, call.status, call.ended_at = data.turn, call.attempts + 1, "running", None
            if self._keeps_prompts and call.tool_calls and call.tool_calls[-1].turn == data.turn - 1:
                bare = (message.model_copy(update={"content": ""}) for message in data.messages)
                call.conversation_pieces = tuple(zip(bare, (pieces for _, pieces in self._split(data)), strict=True))
            return
        instance, step = self._instances[event.instance_id], self._steps[event.instance_id, data.step_id]
        nodes[data.node_number] = call = CallRecord(
            seq=event.seq,
            instance_id=event.instance_id,
            depth=instance.depth,
            ladder_id=instance.ladder_id,
            version=instance.version,
            loop_index=data.loop_index,
            step_id=data.step_id,
            step_name=step.name,
            group_id=data.group_id,
            visit=data.visit,
            node_number=data.node_number,
            heading=step.heading,
            node_heading=step.node_heading,
            kind=data.kind,
            provider=data.provider,
            model=data.model,
            started_at=event.time,
            answer=self._answers.pop((event.instance_id, data.step_id), None) if data.kind == "ask" else None,
            edited=("prompt",) if (instance.ladder_id, data.step_id) in self._edited_prompts else (),
            message_pieces=self._split(data) if self._keeps_prompts else (),
            tools=data.tools if self._keeps_prompts else (),
        )
        self.calls.append(call)

    def _finish_turn(self, call: CallRecord, reply: ev.TurnComplete, at: datetime) -> None:
        _bill(call, reply, at)
        for asked in reply.tool_calls:
            record = ToolCallRecord(call_id=asked.call_id, turn=reply.turn, tool=asked.tool, arguments=asked.arguments)
            self._tool_calls[asked.call_id] = record
            call.tool_calls.append(record)

    def _reject(self, question: CallRecord, reply: ev.NodeComplete, at: datetime) -> None:
        _bill(question, reply, at)
        question.rejected = True
        for origin in reply.withheld:
            place = self._latest_at_depth[origin.depth], origin.loop_index, origin.step_id, origin.visit
            if call := self._visits.get(place, {}).get(origin.node_number):
                call.rejected = True

    def _split(self, data: ev.NodeStart) -> tuple[tuple[Role, tuple[str, ...]], ...]:
        """In pieces, so that an input that a thousand prompts repeat is held once."""
        return tuple(
            (message.role, tuple(self._pieces.setdefault(piece, piece) for piece in data.pieces(index)))
            for index, message in enumerate(data.messages)
        )

    def _prune(self, nodes: dict[int, CallRecord], data: ev.GateEvaluated) -> None:
        for verdict in data.verdicts:
            if call := nodes.get(verdict.node_number):
                call.pruned, call.pruned_reason = not verdict.passed, None if verdict.passed else verdict.reason

    def _edit(self, event: ev.Event, data: ev.EditApplied) -> None:
        edit = data.edit
        if isinstance(edit, ev.PromptEdit):
            self._edited_prompts.add((data.ladder_id, edit.step_id))
        if not isinstance(edit, ev.OutputEdit | ev.VerdictEdit):
            return
        nodes = self._visits.get((event.instance_id, data.loop_index, edit.step_id, data.visit), {})
        if not (call := nodes.get(edit.node_number)):
            return  # A skipped node can be given an output too, but it made no call.
        if isinstance(edit, ev.OutputEdit):
            call.output, call.rejected = edit.output, False
        else:
            call.pruned, call.pruned_reason = (
                not edit.survives,
                None if edit.survives else "a person overruled the gate",
            )
        if edit.kind not in call.edited:
            call.edited += (edit.kind,)


def _bill(call: CallRecord, bill: ev.Bill, at: datetime) -> None:
    call.billed_turns += bill.counts_as_call
    call.usage += bill.usage
    call.priced_usd += bill.cost_usd or 0
    call.unpriced |= bill.cost_usd is None
    call.estimated |= bill.estimated
    call.ended_at = at
    if isinstance(bill, ev.NodeComplete):
        call.status, call.error, call.finish_reason, call.reused = "completed", None, bill.finish_reason, bill.reused
        call.output = call.model_output = bill.output
        call.ending = bill.ending
    elif isinstance(bill, ev.AttemptEnded):
        call.status, call.error, call.ending = "failed", bill.message, bill.ending
