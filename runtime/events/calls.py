"""The events of a model call: its request, its tokens and its bill."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

from pydantic import computed_field

from runtime.events.envelope import EVENT_OVERHEAD, NODE_KEYS, AboutNode, Trait
from runtime.events.tools import RequestedCall
from runtime.events.values import FieldSpan, NodeOrigin
from runtime.providers.endings import ReplyEnding, ending_of
from runtime.providers.port import Call, Channel, JsonObject, Message, Usage, labelled
from runtime.wire import Usd, Wire, omitted_when

Kind = Literal["model", "code", "tool", "ask"]
"""A node that calls no model has the same events as any other. Its messages show its fields."""

_BILL_KEYS = ("provider", "model", "attempts", "usage", "cost_usd", "estimated")
_REPLY_KEYS = (*NODE_KEYS, *_BILL_KEYS, "finish_reason", "duration_ms", "first_token_ms")


class NodeStart(AboutNode):
    """One attempt at one turn."""

    type = "node_start"
    traits = Trait.NONE
    public = ()

    attempt: int
    kind: Kind = omitted_when("model")
    provider: str
    model: str
    max_tokens: int
    max_tokens_sent: bool = omitted_when(True)
    """False when the server refused the default limit and applies its own lower one."""
    temperature: float | None = None
    reasoning_effort: str | None = omitted_when(None)
    params: JsonObject = omitted_when({})
    worst_case_usd: Usd | None
    messages: list[Message]
    fields: list[FieldSpan]
    response_format: JsonObject | None = omitted_when(None)
    schema_in_prompt: bool = omitted_when(False)
    """The provider takes no response format, so the last message ends with the schema."""
    tools: tuple[JsonObject, ...] = omitted_when(())

    @property
    def call(self) -> Call:
        extras = {"response_format": self.response_format, "tools": self.tools}
        return Call.of(self.model, self.messages, max_tokens=self.max_tokens, temperature=self.temperature, **extras)

    @property
    def size(self) -> int:
        """A sixteenth, since a prompt mostly repeats texts that the log already holds."""
        characters = sum(len(message.content) for message in self.messages) // 16
        return EVENT_OVERHEAD + characters + 16 * len(self.fields) if self.attempt == 1 else 0

    def pieces(self, index: int) -> list[str]:
        """A message cut at its fields, since it is those that other prompts repeat."""
        content = self.messages[index].content
        edges = (edge for span in self.fields if span.message == index for edge in (span.start, span.end))
        return [content[start:end] for start, end in pairwise(sorted({0, len(content), *edges}))]

    def prompt_pieces(self) -> tuple[str, ...]:
        """`call.prompt`, cut in the same way."""
        return labelled(
            [
                (message.role, [*self.pieces(index), *message.calls_as_text])
                for index, message in enumerate(self.messages)
            ]
        )

    def shared_texts(self) -> Iterable[str]:
        return (piece for index in range(len(self.messages)) for piece in self.pieces(index))


class Token(AboutNode):
    type = "token"
    traits = Trait.NONE
    public = (*NODE_KEYS, "attempt", "channel", "text")

    attempt: int
    channel: Channel
    text: str

    @property
    def size(self) -> int:
        """Its reply counts instead, since a fold may be given no tokens."""
        return 0


class CallProgress(AboutNode):
    """Why no token has come yet, such as the built-in model's download."""

    type = "call_progress"
    traits = Trait.NONE
    public = ()

    message: str
    fraction: float | None = omitted_when(None)
    """How much of a download is done, from 0 to 1."""


class Bill(AboutNode):
    """Every attempt ends in exactly one bill."""

    kind: Kind = omitted_when("model")
    printed: str = omitted_when("")
    """By a code step."""
    provider: str
    model: str
    attempts: int
    usage: Usage
    cost_usd: Usd | None
    estimated: bool = False

    @property
    def counts_as_call(self) -> bool:
        return self.attempts == 1 and self.kind == "model"


class Original(Wire):
    """The call that paid for a reply which trials share."""

    run_id: str
    experiment_id: str
    cost_usd: Usd | None
    duration_ms: int


class ModelReply(Bill):
    """The attempt that gave its turn a reply."""

    output: str
    finish_reason: str
    duration_ms: int
    first_token_ms: int | None
    reused: bool = False
    """The reply came from a recording, and cost nothing."""
    share_key: str | None = omitted_when(None)
    """In a trial, a digest of the call's place and its whole request."""
    original: Original | None = omitted_when(None)
    thinking: str = omitted_when("")
    """Reasoning that was streamed as output before its closing tag showed what it was."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ending(self) -> ReplyEnding:
        ending = ending_of(self.finish_reason, self.output)
        return "whole" if ending == "empty" and self.asks_for_tools else ending

    @property
    def asks_for_tools(self) -> bool:
        return False


class TurnComplete(ModelReply):
    """A reply that is not the node's output. The next turn sends it with its `follow_up` or its tools' results."""

    type = "turn_complete"
    traits = Trait.MILESTONE
    public = _REPLY_KEYS

    follow_up: list[Message]
    tool_calls: tuple[RequestedCall, ...] = omitted_when(())
    reasoning: JsonObject | None = omitted_when(None)
    """What the provider must be sent back with the calls."""

    @property
    def asks_for_tools(self) -> bool:
        return bool(self.tool_calls)

    @property
    def size(self) -> int:
        return super().size + sum(len(call.function.arguments) for call in self.tool_calls if call.function)


class NodeComplete(ModelReply):
    type = "node_complete"
    traits = Trait.MILESTONE
    public = _REPLY_KEYS

    reply: str | None = omitted_when(None)
    """What the model wrote, when `output` is only the JSON in it."""
    rejected: bool = omitted_when(False)
    """In an ask step. `output` is the reason, which later steps can read, but which is never the run's answer."""
    withheld: tuple[NodeOrigin, ...] = omitted_when(())
    """The nodes whose text was rejected. It cannot be the run's answer either."""


class AttemptEnded(Bill):
    """An attempt that gave no output. With no usage from the provider, it is billed by estimate."""

    type = "attempt_ended"
    traits = Trait.NONE
    public = ()

    message: str
    cause: Literal["provider", "aborted", "crash"]
    retry_in_ms: int | None = None
    retry_reason: Literal["rate_limit", "parameter"] | None = omitted_when(None)
    """Why this attempt does not count among the three that a turn has."""
    ending: ReplyEnding | None = omitted_when(None)
    """Set when there was a reply, but one that cannot serve as an output."""
