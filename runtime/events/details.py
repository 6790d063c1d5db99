"""Token and detail events."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field, JsonValue

from runtime.events.edits import Edit
from runtime.events.envelope import AboutNode, AboutStep, Payload
from runtime.events.options import Program, RunOptions
from runtime.events.values import FieldSpan, Message, Operation, Patch, SlateFile
from runtime.ladder import Ceilings, Step
from runtime.providers.port import Channel, Usage
from runtime.wire import Usd, Wire


class NodesPlanned(AboutStep):
    type = "nodes_planned"
    node_numbers: list[int]
    starved: bool = False
    """The budget has no call left for them."""


class NodeStart(AboutNode):
    type = "node_start"
    attempt: int
    provider: str
    model: str
    max_tokens: int
    temperature: float | None = None
    worst_case_usd: Usd | None
    messages: list[Message]
    fields: list[FieldSpan]

    def shared_texts(self) -> Iterable[str]:
        prompt = self.messages[0].content
        yield from (prompt[span.start : span.end] for span in self.fields)
        yield prompt[self.fields[-1].end if self.fields else 0 :]


class Token(AboutNode):
    type = "token"
    attempt: int
    channel: Channel
    text: str


class CallProgress(AboutNode):
    """Why no token has come yet, such as the built-in model's download."""

    type = "call_progress"
    message: str


class Bill(AboutNode):
    """Every attempt ends in exactly one bill."""

    provider: str
    model: str
    attempts: int
    usage: Usage
    cost_usd: Usd | None
    estimated: bool = False


class NodeComplete(Bill):
    type = "node_complete"
    output: str
    finish_reason: str
    duration_ms: int
    first_token_ms: int | None
    reused: bool = False
    """The reply came from a recording, and cost nothing."""


class AttemptEnded(Bill):
    """An attempt that gave no output. It is billed by estimate if it had produced tokens."""

    type = "attempt_ended"
    message: str
    cause: Literal["provider", "aborted", "crash"]
    retry_in_ms: int | None = None


class NodeSkipped(AboutNode):
    type = "node_skipped"
    reason: str


class CallsEnded(AboutStep):
    """From here on, this visit's outputs are the step's outputs in its loop."""

    type = "calls_ended"


class NodeVerdict(Wire):
    node_number: int
    passed: bool
    reason: str


class GateEvaluated(AboutStep):
    type = "gate_evaluated"
    condition: str
    verdicts: list[NodeVerdict]
    branch: Literal["then", "else"]


class TroubleFound(AboutStep):
    """This step would have ended the run. Its slate writes are held back until a person has looked."""

    type = "trouble_found"
    message: str


class SlateLoaded(Payload):
    """The run's copy of one ladder's slates, shared by all its instances of that ladder."""

    type = "slate_loaded"
    ladder_id: str
    version: int | None = None
    files: list[SlateFile]

    def shared_texts(self) -> Iterable[str]:
        return (file.content for file in self.files)


class SlateWritten(AboutStep):
    type = "slate_write"
    node_number: int | None = None
    ladder_id: str
    slate: str
    folder: str
    file: str
    metatag: str | None = None
    applied: bool
    reason: str | None = None
    operation: Operation | None = None
    written: str | None = None
    evicted: str | None = None
    patch: Patch | None = None
    """Gives the file's new content."""
    value: JsonValue = None
    """With `metatag`, its new value."""

    def shared_texts(self) -> Iterable[str]:
        value = self.operation and self.operation.value
        return (text for text in (value, self.written) if isinstance(text, str))


class DynamicLoaded(AboutStep):
    type = "dynamic_loaded"
    config: JsonValue
    step: Step


class DynamicRefused(AboutStep):
    type = "dynamic_refused"
    message: str


class Intervention(Payload):
    """Something a person did, which a replay repeats."""

    recorded_seq: int | None = Field(None, exclude_if=lambda seq: seq is None)
    """In a replay, the event that this one repeats."""


class EditApplied(Intervention):
    type = "edit_applied"
    loop_index: int
    visit: int | None = None
    ladder_id: str
    edit: Edit
    replaced: JsonValue
    by: str | None = None


class CursorMoved(Intervention):
    """The run was resumed at another step."""

    type = "cursor_moved"
    loop_index: int
    step_id: str
    visit: int


class RunChanged(Intervention):
    """A fork's changes, for every instance of the run's own ladder."""

    type = "run_changed"
    options: RunOptions
    knobs: dict[str, int | float]
    max_loops: int
    ceilings: Ceilings
    program: Program | None = None


class Forked(Payload):
    """Every event before this one is inherited: its calls are not this run's spend."""

    type = "forked"
    parent_run_id: str
    at: int
    inherited_calls: int
    by: str | None = None
