"""The events of tool calls."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Self

from pydantic import JsonValue

from runtime.events.envelope import EVENT_OVERHEAD, AboutNode, Payload, Trait
from runtime.providers.port import FunctionCall, JsonObject
from runtime.tools.port import ToolSpec
from runtime.wire import Wire, as_text, omitted_when


class ToolsLoaded(Payload):
    """The MCP tools that one ladder names, as their servers described them."""

    type = "tools_loaded"
    traits = Trait.NONE
    public = ()

    ladder_id: str
    version: int | None = None
    names: list[str]
    """As the ladder writes them, patterns included."""
    tools: list[ToolSpec]

    @property
    def size(self) -> int:
        return len(self.model_dump_json())


class RequestedCall(Wire):
    """A tool call that a reply asks for."""

    call_id: str
    tool: str
    arguments: JsonValue
    """The model's own. They are a text if they were not JSON."""
    function: FunctionCall | None = omitted_when(None)
    """With function calling, the call as it is sent back to the provider."""


class ToolCall(AboutNode):
    """From here on the tool may have run. `turn` is the one whose reply asked for it."""

    type = "tool_call"
    traits = Trait.NONE
    public = ()

    call_id: str
    tool: str
    key: str
    """The same for the same call in a fork or a replay."""
    arguments: JsonValue
    """Those that it runs with, which a person may have changed."""
    attempt: int = omitted_when(1)
    has_effects: bool = omitted_when(False)
    """It is not read-only, so with no result its outcome is unknown."""

    @property
    def size(self) -> int:
        return EVENT_OVERHEAD + len(as_text(self.arguments))


class WorkspaceFile(Wire):
    content: str
    base64: bool = omitted_when(False)
    """The file is not text."""

    @classmethod
    def of(cls, data: bytes) -> Self:
        try:
            return cls(content=data.decode())
        except UnicodeDecodeError:
            return cls(content=b64encode(data).decode(), base64=True)

    @property
    def data(self) -> bytes:
        return b64decode(self.content) if self.base64 else self.content.encode()


class HeldEdit(Wire):
    """An edit to a slate file that only its node sees until the step ends."""

    file: str
    ops: list[JsonObject]
    diff: str


class ToolOutcome(Wire):
    """All that a call did, so that a fork or a replay can reuse it."""

    arguments: JsonValue
    output: str
    is_error: bool = False
    by: str | None = omitted_when(None)
    """Who gave the result by hand, or rejected the call."""
    not_run: bool = omitted_when(False)
    stopped: bool = omitted_when(False)
    """The sandbox was stopped at a limit."""
    files: dict[str, WorkspaceFile | None] = omitted_when({})
    """Changes to the node's workspace. None deletes a file."""
    edit: HeldEdit | None = omitted_when(None)
    given: dict[str, int] = omitted_when({})
    """The slate files that the model was given, each with a checksum of its content."""

    @property
    def texts(self) -> list[str]:
        return [self.output, *(file.content for file in self.files.values() if file)]


class ToolResult(ToolOutcome, AboutNode):
    type = "tool_result"
    traits = Trait.MILESTONE
    public = ()

    call_id: str
    tool: str
    key: str
    duration_ms: int = 0
    reused: bool = False

    @property
    def outcome(self) -> ToolOutcome:
        return ToolOutcome(**{name: getattr(self, name) for name in ToolOutcome.model_fields})

    def shared_texts(self) -> Iterable[str]:
        return self.texts


class ToolResultsInherited(Payload):
    """What a fork's parent got from its tools after the fork point. The same call is answered from here."""

    type = "tool_results_inherited"
    traits = Trait.NONE
    public = ()

    results: dict[str, ToolOutcome]
    """By `ToolCall.key`."""
    unknown: list[str] = omitted_when([])
    """The keys of calls with effects that the parent started, and has no result of."""

    def shared_texts(self) -> Iterable[str]:
        return (text for result in self.results.values() for text in result.texts)
