"""A log's tool calls: one record for each that a reply asked for."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import JsonValue

from runtime import events as ev
from runtime.ladder.tools import PURE_TOOLS, SANDBOX_TOOLS


@dataclass(slots=True, kw_only=True)
class ToolCallRecord:
    call_id: str
    turn: int
    """The one whose reply asked for it."""
    tool: str
    arguments: JsonValue
    """Those that it ran with, which a person may have changed."""
    status: Literal["pending", "running", "completed", "failed"] = "pending"
    attempts: int = 0
    started_at: datetime | None = None
    ended_at: datetime | None = None
    duration_ms: int = 0
    """The tool's own time, without any wait for a person."""
    output: str | None = None
    by: str | None = None
    """Who gave the result by hand, or rejected the call."""
    not_run: bool = False
    reused: bool = False

    @property
    def is_local(self) -> bool:
        """It is code or file work in the studio, and no MCP server's."""
        return self.tool in (*PURE_TOOLS, *SANDBOX_TOOLS)

    def start(self, call: ev.ToolCall, at: datetime) -> None:
        self.status, self.arguments, self.attempts = "running", call.arguments, self.attempts + 1
        self.started_at = self.started_at or at

    def finish(self, result: ev.ToolResult, at: datetime) -> None:
        self.status, self.output = "failed" if result.is_error else "completed", result.output
        self.ended_at, self.duration_ms = at, result.duration_ms
        self.by, self.not_run, self.reused = result.by, result.not_run, result.reused
