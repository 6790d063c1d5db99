"""The spans of a run: its instances, steps, model calls and tool calls."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from hashlib import sha256

from runtime import events as ev
from runtime.ladder.tools import PURE_TOOLS, SANDBOX_TOOLS
from runtime.traces.calls import CallGatherer
from runtime.traces.otel.content import Content

Attribute = str | bool | int | float | list[str]
_Key = tuple[str | int, ...]

OPERATION, COST = "gen_ai.operation.name", "ladder.cost_usd"
_INPUT_TOKENS, _OUTPUT_TOKENS = "gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"
_PROVIDER_NAMES = {"gemini": "gcp.gemini", "mistral": "mistral_ai", "xai": "x_ai"}
"""The presets that the conventions spell differently."""


@dataclass(slots=True, kw_only=True)
class Span:
    id: bytes
    parent: "Span | None" = field(repr=False)
    name: str
    start: datetime
    end: datetime | None = None
    attributes: dict[str, Attribute] = field(default_factory=dict)
    error: str | None = None
    """The message of its error status, if it failed."""
    bills: list[tuple[int, int, Decimal | None]] = field(default_factory=list, repr=False)
    """The input tokens, output tokens and cost of each attempt that this run paid for, here or below."""

    def describe(self, attributes: Mapping[str, Attribute | None]) -> None:
        self.attributes |= {key: value for key, value in attributes.items() if value is not None}

    def fail(self, type: str, message: str) -> None:
        self.error, self.attributes["error.type"] = message or type, type


@dataclass(frozen=True, slots=True)
class Trace:
    id: bytes
    caller: bytes
    """The id of the span that the run is a child of, or empty."""
    spans: list[Span]
    """In order of start, so the run's own is first."""


def trace_of(events: Iterable[ev.Event], *, user: str | None = None, content: bool = False) -> Trace:
    """Of a run that has ended. The events are read once and not kept, and the tokens may be left out."""
    builder = _Builder(user, Content(captured=content))
    last = None
    for last in events:
        builder.add(last)
    if last is None or not last.ends_run:
        raise ValueError("Only a run that has ended has a trace.")
    return builder.finish(last)


class _Builder:
    def __init__(self, user: str | None, content: Content) -> None:
        self._user, self._content = user, content
        self._spans: dict[_Key, Span] = {}
        self._calls = CallGatherer(prompts=False)
        self._known_tools = {*PURE_TOOLS, *SANDBOX_TOOLS}
        self._caller_of: dict[str, Span] = {}
        """By a child instance's id."""
        self._outer_steps: dict[str, Span] = {}
        """The latest step of each instance that is in no group."""
        self._traceparent: str | None = None
        self._dry_run = False
        self._fatal_code = "failed"

    def add(self, event: ev.Event) -> None:
        self._calls.add(event)
        match data := event.data:
            case ev.PipelineStart():
                self._start_instance(event, data)
            case ev.PipelineComplete():
                self._end_instance(event, data)
            case ev.RecursionStart():
                self._caller_of[data.child_instance_id] = self._spans[_step_key(event, data)]
            case ev.HandoffStart():
                self._caller_of[data.child_instance_id] = self._spans[event.instance_id,]
            case ev.RunChanged(program=ev.Program() as program):
                self._change_ladder(event.run_id, program)
            case ev.Forked():
                self._inherit(event, data)
            case ev.StepStart():
                self._start_step(event, data)
            case ev.StepComplete():
                self._spans[_step_key(event, data)].end = event.time
            case ev.RunError(non_fatal=False):
                self._note_error(event, data)
            case ev.NodeStart(kind="model"):
                self._start_chat(event, data)
            case ev.Bill(kind="model"):
                self._end_attempt(event, data)
            case ev.NodeFailed() if chat := self._spans.get(_chat_key(event, data)):
                chat.fail(str(chat.attributes.get("error.type", "failed")), self._content.error(data.message))
            case ev.ToolsLoaded():
                self._known_tools |= {tool.name for tool in data.tools}
            case ev.ToolCall():
                self._start_tool(event, data)
            case ev.ToolResult():
                self._end_tool(event, data)

    def finish(self, last: ev.Event) -> Trace:
        survivors: Counter[_Key] = Counter()
        for call in self._calls.calls:
            survivors[call.instance_id, call.loop_index, call.step_id, call.visit] += call.survives
        for key, count in survivors.items():
            self._spans[key].attributes["ladder.step.survivors"] = count
        for span in self._spans.values():
            if span.end is None and span.attributes.get(OPERATION) == "execute_tool":
                span.fail("outcome_unknown", "")
            span.end = max(span.start, span.end or (span.parent and span.parent.end) or last.time)
            _total(span)
        if self._traceparent:
            _, trace_id, caller, _ = self._traceparent.split("-")
            return Trace(bytes.fromhex(trace_id), bytes.fromhex(caller), list(self._spans.values()))
        return Trace(_digest(last.run_id)[:16], b"", list(self._spans.values()))

    def _open(self, key: _Key, event: ev.Event, name: str, parent: Span | None) -> Span:
        """A further attempt gets the span of the first."""
        id = _digest(f"{event.run_id}#{event.seq}")[:8]
        return self._spans.setdefault(key, Span(id=id, parent=parent, name=name, start=event.time))

    def _start_instance(self, event: ev.Event, data: ev.PipelineStart) -> None:
        if data.options:
            self._traceparent, self._dry_run = data.traceparent, data.options.dry_run
        span = self._open((event.instance_id,), event, "", self._caller_of.get(event.instance_id))
        _name_ladder(span, data.ladder_id, data.version)
        span.describe(
            {
                OPERATION: "invoke_workflow",
                "ladder.run.id": event.run_id,
                "ladder.instance.id": event.instance_id,
                "ladder.run.dry_run": self._dry_run or None,
                "user.id": self._user,
            }
        )
        span.describe(self._content.input([*data.history, ev.Message(content=data.inputs.get("context", ""))]))

    def _end_instance(self, event: ev.Event, data: ev.PipelineComplete) -> None:
        span = self._spans[event.instance_id,]
        span.end = event.time
        span.describe({"ladder.run.status": data.status, "ladder.run.ceiling": data.ceiling})
        if data.output is not None:
            span.describe(self._content.output(data.output, "length" if data.is_partial else "stop"))
        if data.status == "failed":
            span.fail(self._fatal_code, self._content.error(data.error))

    def _change_ladder(self, run_id: str, program: ev.Program) -> None:
        own = self._spans[run_id,].attributes["ladder.id"]
        for span in self._spans.values():
            if span.end is None and span.attributes.get("ladder.id") == own:
                _name_ladder(span, program.id, program.version)

    def _inherit(self, event: ev.Event, data: ev.Forked) -> None:
        """What the parent did took none of this run's time or money."""
        self._traceparent = data.traceparent
        self._spans[event.run_id,].attributes["ladder.run.parent_id"] = data.parent_run_id
        for span in self._spans.values():
            span.start, span.bills = event.time, []
            if span.end:
                span.end, span.attributes["ladder.inherited"] = event.time, True

    def _start_step(self, event: ev.Event, data: ev.StepStart) -> None:
        parent = self._outer_steps[event.instance_id] if data.group_id else self._spans[event.instance_id,]
        span = self._open(_step_key(event, data), event, f"step {data.step_id}", parent)
        if not data.group_id:
            self._outer_steps[event.instance_id] = span
        span.describe(
            {"ladder.step.id": data.step_id, "ladder.step.loop": data.loop_index, "ladder.step.visit": data.visit}
        )

    def _note_error(self, event: ev.Event, data: ev.RunError) -> None:
        self._fatal_code = data.code
        step = self._spans.get((event.instance_id, data.loop_index or 0, data.step_id or "", data.visit or 0))
        if step and data.code not in ("aborted", "gate", "rejected", "ceiling"):
            step.fail(data.code, self._content.error(data.message))

    def _start_chat(self, event: ev.Event, data: ev.NodeStart) -> None:
        span = self._open(_chat_key(event, data), event, f"chat {data.model}", self._spans[_step_key(event, data)])
        if not span.attributes:
            span.describe(self._content.input(data.messages))
        span.describe(
            {
                OPERATION: "chat",
                "gen_ai.provider.name": _PROVIDER_NAMES.get(data.provider, data.provider),
                "gen_ai.request.model": data.model,
                "ladder.node": data.node_number,
                "ladder.turn": data.turn,
                "ladder.attempts": data.attempt,
            }
        )

    def _end_attempt(self, event: ev.Event, data: ev.Bill) -> None:
        span = self._spans[_chat_key(event, data)]
        span.end = event.time
        if isinstance(data, ev.AttemptEnded):
            span.fail(data.cause, self._content.error(data.message))
        elif isinstance(data, ev.ModelReply):
            span.error = None
            span.attributes.pop("error.type", None)
            span.describe(
                {"gen_ai.response.finish_reasons": [data.finish_reason], "ladder.reused": data.reused or None}
            )
            asked = data.tool_calls if isinstance(data, ev.TurnComplete) else ()
            written = data.reply if isinstance(data, ev.NodeComplete) else None
            span.describe(self._content.output(written or data.output, data.finish_reason, asked))
            if data.reused:
                return
        if not self._dry_run:
            span.describe({"ladder.usage.estimated": data.estimated or None})
            payer: Span | None = span
            while payer:
                payer.bills.append((data.usage.prompt_tokens, data.usage.completion_tokens, data.cost_usd))
                payer = payer.parent

    def _start_tool(self, event: ev.Event, data: ev.ToolCall) -> None:
        # A name that no tool has is a model's own text.
        name = data.tool[:200] if data.tool in self._known_tools or self._content.captured else "unknown"
        span = self._open(("tool", data.call_id), event, f"execute_tool {name}", self._spans[_step_key(event, data)])
        span.describe({OPERATION: "execute_tool", "gen_ai.tool.name": name, "ladder.node": data.node_number})
        span.describe(self._content.value("gen_ai.tool.call.arguments", data.arguments))

    def _end_tool(self, event: ev.Event, data: ev.ToolResult) -> None:
        span = self._spans["tool", data.call_id]
        span.end = event.time
        span.describe({"ladder.reused": data.reused or None, "ladder.tool.not_run": data.not_run or None})
        span.describe(self._content.value("gen_ai.tool.call.result", data.output))
        if data.is_error:
            span.fail("tool_error", self._content.error(data.output))


def _step_key(event: ev.Event, data: ev.AboutStep) -> _Key:
    return event.instance_id, data.loop_index, data.step_id, data.visit


def _chat_key(event: ev.Event, data: ev.AboutNode) -> _Key:
    return *_step_key(event, data), data.node_number, data.turn


def _name_ladder(span: Span, ladder_id: str, version: int | None) -> None:
    span.name = f"invoke_workflow {ladder_id}"
    span.attributes.pop("ladder.version", None)
    span.describe({"gen_ai.workflow.name": ladder_id, "ladder.id": ladder_id, "ladder.version": version})


def _total(span: Span) -> None:
    """Only calls carry tokens, since a receiver adds up those of a whole trace."""
    operation = span.attributes.get(OPERATION)
    is_paid_call = operation == "chat" and span.bills
    if is_paid_call:
        span.attributes[_INPUT_TOKENS] = sum(tokens for tokens, _, _ in span.bills)
        span.attributes[_OUTPUT_TOKENS] = sum(tokens for _, tokens, _ in span.bills)
    costs = [cost for _, _, cost in span.bills if cost is not None]
    if (is_paid_call or operation == "invoke_workflow") and len(costs) == len(span.bills):
        span.attributes[COST] = float(sum(costs))


def _digest(text: str) -> bytes:
    return sha256(text.encode()).digest()
