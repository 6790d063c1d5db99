"""The state of one execution of a step: its nodes, and their turns, attempts and tool calls."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import JsonValue

from runtime.events import HeldEdit, RequestAnswered, RequestedCall, RequestOpened, ToolCall, ToolResult, TurnComplete
from runtime.events.calls import Kind
from runtime.events.requests import ToolReason
from runtime.ladder import Step
from runtime.providers.endings import ReplyEnding
from runtime.tools.port import Workspace


@dataclass(slots=True, eq=False)
class ToolUse:
    asked: RequestedCall
    arguments: JsonValue
    """The model's arguments, unless a person has replaced them."""
    approved: ToolReason | None = None
    """The request that a person has approved. Starting the tool uses the approval up."""
    started: ToolCall | None = None
    workspace: Workspace = field(default_factory=dict)
    """The node's files when the call started."""
    result: ToolResult | None = None

    @property
    def may_have_had_effect(self) -> bool:
        return self.started is not None and self.started.has_effects


@dataclass(frozen=True, slots=True)
class Turn:
    reply: TurnComplete
    uses: tuple[ToolUse, ...]


@dataclass(slots=True)
class Attempt:
    """An attempt in flight, with what is needed to bill it if it is cut off."""

    provider: str
    model: str
    max_tokens: int
    prompt_characters: int
    streamed_characters: int = 0


@dataclass(slots=True)
class Node:
    number: int
    status: Literal["waiting", "streaming", "asking", "done", "failed", "skipped"] = "waiting"
    output: str = ""
    ending: ReplyEnding = "whole"
    pruned: bool = False
    edited_since_gate: bool = False
    failure: str = ""
    turn: int = 1
    turns: tuple[Turn, ...] = ()
    """Its finished turns, which are dropped once it has its output."""
    requests: tuple[RequestOpened, ...] = ()
    """Its open requests. While there are any, it is `asking`."""
    answer: RequestAnswered | None = None
    """The answer to an ask step's question."""
    rejected: bool = False
    """Its output is the reason for a rejection."""
    withheld_by: frozenset[str] = frozenset()
    """The ask steps at which a person has rejected its output, and not accepted it since."""
    workspace: Workspace = field(default_factory=dict)
    slate_edits: tuple[HeldEdit, ...] = ()
    attempts: int = 0
    """The number of attempts at the current turn."""
    failed_attempts: int = 0
    """The attempts that the provider failed. One lost in a crash does not use up a retry."""
    in_flight: Attempt | None = None
    request_hash: int | None = None
    """Set in a group, so that the output can be reused when another member makes the group run again."""

    @property
    def survives(self) -> bool:
        return self.status == "done" and not self.pruned

    @property
    def tool_uses(self) -> list[ToolUse]:
        return [use for turn in self.turns for use in turn.uses]

    @property
    def owes_tool_results(self) -> bool:
        return bool(self.turns) and any(use.result is None for use in self.turns[-1].uses)

    def tool_use(self, call_id: str | None) -> ToolUse:
        """The tool call with this id in its last reply."""
        return next(use for use in self.turns[-1].uses if use.asked.call_id == call_id)


@dataclass(slots=True, eq=False, repr=False)
class Visit:
    """One execution of a step."""

    step: Step
    depth: int
    loop: int
    number: int
    group_id: str | None
    previous: "Visit | None"
    """The step that ran just before."""
    children: list["Visit"] = field(default_factory=list)
    nodes: dict[int, Node] = field(default_factory=dict)
    items: list[str] | None = None
    itemized: bool = False
    items_error: str | None = None
    first_failed: int | None = None
    """The number of the first node to fail."""
    planned: bool = False
    over_call_limit: bool = False
    calls_ended: bool = False
    judged: bool = False
    refusal: str | None = None
    """Why a dynamic step's configuration is invalid."""
    trouble: str | None = None
    complete: bool = False
    _children_by_id: dict[str, "Visit"] = field(default_factory=dict, init=False)

    def child(self, step_id: str) -> "Visit":
        """Nearly every event looks its step up, and a group may have hundreds."""
        if step_id not in self._children_by_id:
            self._children_by_id = {child.step.id: child for child in self.children}
        return self._children_by_id[step_id]

    @property
    def members(self) -> list["Visit"]:
        """The visits that make calls: a group's children, or this one."""
        return self.children or [self]

    @property
    def troubled(self) -> list["Visit"]:
        return [member for member in self.members if member.trouble]

    @property
    def kind(self) -> Kind:
        return self.step.type if self.step.type in ("code", "tool", "ask") else "model"

    @property
    def width(self) -> int:
        """The most nodes that run at once."""
        return sum(min(len(member.nodes), member.step.concurrency) for member in self.members)

    @property
    def owes_calls(self) -> bool:
        return any(member.having("waiting") and not member.is_held_up for member in self.members)

    @property
    def is_held_up(self) -> bool:
        """It is sequential, and the node whose turn it is waits for a person."""
        return self.step.type == "sequential" and bool(self.having("asking"))

    @property
    def requests(self) -> list[RequestOpened]:
        return [request for member in self.members for node in member.nodes.values() for request in node.requests]

    @property
    def is_rejected(self) -> bool:
        return self.step.type == "ask" and any(node.rejected for node in self.nodes.values())

    @property
    def is_stuck(self) -> bool:
        """It is in trouble, and nobody has given it a survivor."""
        return bool(self.trouble) and not self.survivors

    @property
    def survivors(self) -> list[Node]:
        return [node for node in self.nodes.values() if node.survives]

    def survived(self, number: int) -> bool:
        return number in self.nodes and self.nodes[number].survives

    def having(self, status: str) -> list[Node]:
        return [node for node in self.nodes.values() if node.status == status]

    @property
    def place(self) -> dict[str, Any]:
        """The keys that every event about this visit carries."""
        return {"loop_index": self.loop, "step_id": self.step.id, "group_id": self.group_id, "visit": self.number}
