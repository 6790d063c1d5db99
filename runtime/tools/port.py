"""What the engine asks of the tools that an operator has set up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from runtime.providers.port import JsonObject
from runtime.wire import Wire

Confirm = Literal["writes", "always", "never"]
Workspace = Mapping[str, bytes]
"""One node's files, by relative path."""


class ToolSpec(Wire):
    """A tool as it is offered to a model."""

    name: str
    """`server.tool`, or `python`."""
    description: str = ""
    input_schema: JsonObject


@dataclass(frozen=True, slots=True)
class ToolRules:
    read_only: bool
    confirm: Confirm = "writes"

    @property
    def needs_confirming(self) -> bool:
        return self.confirm == "always" or (self.confirm == "writes" and not self.read_only)


@dataclass(frozen=True, slots=True)
class ToolOutput:
    text: str
    is_error: bool = False
    changes: Mapping[str, bytes | None] = field(default_factory=dict)
    """To the node's workspace. None deletes a file."""
    stopped: bool = False
    """The sandbox was stopped at a limit, so the code left no variables behind."""


class ToolUnavailableError(Exception):
    """A tool is unknown, not allowed or out of reach. Nothing was sent to it."""


class OutcomeUnknownError(Exception):
    """A call was sent, and then timed out or lost its connection. It may have had its effect."""


class Toolbox(Protocol):
    """The tools of one run's owner. Its answers may change while the run is going."""

    @property
    def allows_shell(self) -> bool:
        """Whether `bash` and `node` may run."""

    async def find(self, patterns: Sequence[str]) -> list[ToolSpec]:
        """The tools named `server.tool` or `server.*`. Raises `ToolUnavailableError`, with a suggestion."""

    async def rules(self, tool: str) -> ToolRules:
        """Asked before each call. It connects if need be, and raises `ToolUnavailableError`."""

    async def call(self, tool: str, arguments: JsonObject) -> ToolOutput:
        """Send the call once and never again. Raises `ToolUnavailableError` or `OutcomeUnknownError`."""


class NoTools:
    """The toolbox of a run that was given none."""

    allows_shell = False

    async def find(self, patterns: Sequence[str]) -> list[ToolSpec]:
        raise ToolUnavailableError(f'No MCP server is set up, so there is no tool "{patterns[0]}".')

    async def rules(self, tool: str) -> ToolRules:
        raise ToolUnavailableError(f'No MCP server is set up, so there is no tool "{tool}".')

    async def call(self, tool: str, arguments: JsonObject) -> ToolOutput:
        raise ToolUnavailableError(f'No MCP server is set up, so there is no tool "{tool}".')
