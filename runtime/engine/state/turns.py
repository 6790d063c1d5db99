"""A node's earlier turns, and how far each of their tool calls has come."""

from dataclasses import dataclass, field

from pydantic import JsonValue

from runtime.events import RequestedCall, ToolCall, ToolResult, TurnComplete
from runtime.events.requests import ToolReason
from runtime.tools.port import Workspace


@dataclass(slots=True, eq=False)
class ToolUse:
    asked: RequestedCall
    arguments: JsonValue
    """The model's, or those that a person has put in their place."""
    approved: ToolReason | None = None
    """The request that a person has approved. Starting the tool uses the approval up."""
    started: ToolCall | None = None
    workspace: Workspace = field(default_factory=dict)
    """As it was at the start."""
    result: ToolResult | None = None

    @property
    def may_have_had_effect(self) -> bool:
        return self.started is not None and self.started.has_effects


@dataclass(frozen=True, slots=True)
class Turn:
    reply: TurnComplete
    uses: tuple[ToolUse, ...]
