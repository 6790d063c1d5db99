"""What the engine asks of a provider: one attempt at one call, and its price."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from decimal import Decimal
from typing import Any, Literal, Protocol, runtime_checkable

from pydantic import BaseModel, ConfigDict, JsonValue

from runtime.wire import Wire, as_text, omitted_when

Channel = Literal["output", "thinking"]
Role = Literal["system", "user", "assistant", "tool"]
JsonObject = dict[str, JsonValue]


class Usage(BaseModel):
    """Token counts, under OpenAI's names. Thinking counts as completion."""

    model_config = ConfigDict(frozen=True)

    prompt_tokens: int = 0
    completion_tokens: int = 0
    total_tokens: int = 0

    @classmethod
    def of(cls, prompt: int, completion: int) -> "Usage":
        return cls(prompt_tokens=prompt, completion_tokens=completion, total_tokens=prompt + completion)

    def __add__(self, other: "Usage") -> "Usage":
        return Usage.of(self.prompt_tokens + other.prompt_tokens, self.completion_tokens + other.completion_tokens)


class FunctionCall(Wire):
    """A tool call as a model wrote it."""

    id: str
    name: str
    arguments: str
    extra_content: JsonValue = omitted_when(None)
    """Gemini's thought signature, which it must be sent again."""


class Message(Wire):
    role: Role = "user"
    content: str
    tool_calls: tuple[FunctionCall, ...] = omitted_when(())
    tool_call_id: str | None = omitted_when(None)
    reasoning: JsonObject | None = omitted_when(None)
    """The keys, such as `reasoning_content`, that came with `tool_calls` and must be sent back with them."""

    @property
    def calls_as_text(self) -> list[str]:
        return [f"\n{call.name}({call.arguments})" for call in self.tool_calls]


def prompt_text(messages: Sequence[Message]) -> str:
    """A request's messages as one text. A lone user message is just itself."""
    return "".join(labelled([(message.role, [message.content, *message.calls_as_text]) for message in messages]))


def labelled(messages: Sequence[tuple[Role, Sequence[str]]]) -> tuple[str, ...]:
    """The pieces of `prompt_text`, for messages that are held in pieces."""
    if len(messages) == 1 and messages[0][0] == "user":
        return tuple(messages[0][1])
    return tuple(piece for role, pieces in messages for piece in ("\n\n", f"[{role}]\n", *pieces))[1:]


@dataclass(frozen=True, slots=True)
class Call:
    """One request to a model. A provider sends `messages`, or `prompt` if it can send only one text."""

    model: str
    prompt: str
    max_tokens: int
    temperature: float | None = None
    _: KW_ONLY
    conversation: tuple[Message, ...] = ()
    """The messages, when they are more than `prompt` from the user."""
    reasoning_effort: str | None = None
    params: JsonObject = field(default_factory=dict)
    """More keys for the request's body."""
    response_format: JsonObject | None = None
    tools: tuple[JsonObject, ...] = ()
    limit: Literal["given", "default", "unsent"] = "given"
    """A `max_tokens` that nobody asked for may be left out, for a server that has a lower limit of its own."""
    may_change: bool = True
    """Whether a provider may drop a refused parameter by itself. If not, it raises `RefusedParameterError`."""

    @classmethod
    def of(cls, model: str, messages: Sequence[Message], **parameters: Any) -> "Call":
        is_plain = [message.role for message in messages] == ["user"]
        return cls(model, prompt_text(messages), conversation=() if is_plain else tuple(messages), **parameters)

    @property
    def messages(self) -> tuple[Message, ...]:
        return self.conversation or (Message(content=self.prompt),)

    def with_schema_in_prompt(self) -> "Call":
        """For a model that takes no response format."""
        match self.response_format:
            case {"json_schema": {"schema": schema}}:
                *earlier, last = self.messages
                content = f"{last.content}\n\nReply with only JSON that satisfies this JSON Schema:\n{as_text(schema)}"
                asked = Call.of(self.model, [*earlier, Message(role=last.role, content=content)], max_tokens=0)
                return replace(self, prompt=asked.prompt, conversation=asked.conversation, response_format=None)
        return self


@dataclass(frozen=True, slots=True)
class Reply:
    """How a call ended. Its text went to the listener."""

    finish_reason: str = "stop"
    usage: Usage | None = None
    """None when the server gave none; the engine then estimates it."""
    estimated: bool = False
    """`usage` is the provider's own estimate, as when it closed a stream that ran past the limit."""
    cached_tokens: int = 0
    reported_cost: Decimal | None = None
    refusal: str | None = None
    """What the model said in place of an answer, with the finish reason `refusal`."""
    cache_write_tokens: int = 0
    tool_calls: tuple[FunctionCall, ...] = ()
    reasoning: JsonObject | None = None
    """As in `Message`."""


class ProviderError(Exception):
    """An attempt failed. The message names the cause and the fix, and never holds a key."""

    def __init__(self, message: str, *, retryable: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.retry_after = retry_after


class RateLimitError(ProviderError):
    """A reason to wait, which does not use up an attempt."""

    def __init__(self, message: str, *, retry_after: float) -> None:
        super().__init__(message, retryable=True, retry_after=retry_after)


class RefusedParameterError(ProviderError):
    """The server refused part of the request, and may take `instead`."""

    def __init__(self, message: str, instead: Call) -> None:
        super().__init__(message, retryable=True, retry_after=0)
        self.instead = instead


class Listener(Protocol):
    """Receives a call's text and progress, on the event loop's thread."""

    def text(self, text: str, channel: Channel) -> None:
        """The next piece of the reply: never empty, and safe to store."""

    def progress(self, message: str) -> None:
        """Why nothing is arriving yet, such as a wait for a free slot."""


@runtime_checkable
class DownloadListener(Protocol):
    """A listener that can also show a progress bar."""

    def downloading(self, message: str, fraction: float) -> None: ...


@runtime_checkable
class QueueListener(Protocol):
    """A listener that may no longer want its call after a wait."""

    async def leaving_queue(self) -> None:
        """Raise `ProviderError` to withdraw the call before it is sent."""


class Provider(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def output_limit(self) -> int:
        """The output limit of a call whose caller set none."""

    async def complete(self, call: Call, listener: Listener) -> Reply:
        """Make one attempt, or raise `ProviderError`. Cancelling it closes the call."""

    def price(self, model: str, usage: Usage, cached_tokens: int = 0) -> Decimal | None:
        """Dollars, or None when the model has no known price."""

    async def aclose(self) -> None:
        """Close idle connections."""


@runtime_checkable
class PlanningProvider(Protocol):
    """A provider that can say more about a call before it is made."""

    def adapt(self, call: Call) -> Call:
        """The call without what its model is known to refuse."""

    def highest_price(self, model: str, usage: Usage) -> Decimal | None:
        """`price` at its worst, as when the whole prompt is written to a cache."""
