"""What a run's log adds up to. Only `fold.apply` changes these objects."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from runtime.engine.state.turns import ToolUse, Turn
from runtime.events import (
    Bill,
    HeldEdit,
    Message,
    ModelReply,
    NamedOptions,
    PipelineComplete,
    Program,
    RequestAnswered,
    RequestOpened,
    SlateFile,
    StepPaused,
    ToolOutcome,
    Value,
)
from runtime.events.calls import Kind
from runtime.ladder import Ceilings, Ladder, Step
from runtime.providers.endings import ReplyEnding
from runtime.providers.port import Usage
from runtime.tools.port import ToolSpec, Workspace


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
    """Its earlier ones, until it has its output."""
    requests: tuple[RequestOpened, ...] = ()
    """Those that are open. While there are any, it is `asking`."""
    answer: RequestAnswered | None = None
    """To an ask step's question."""
    rejected: bool = False
    """Its output is the reason for a rejection."""
    withheld: bool = False
    """A person has rejected its output."""
    workspace: Workspace = field(default_factory=dict)
    slate_edits: tuple[HeldEdit, ...] = ()
    attempts: int = 0
    """At the current turn."""
    failed_attempts: int = 0
    """Those that the provider failed; one lost in a crash does not use up a retry."""
    in_flight: Attempt | None = None
    request_hash: int | None = None
    """In a group, which may run again for the sake of another member."""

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
        """One that its last reply asked for."""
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


@dataclass(slots=True)
class Spend:
    usage: Usage = field(default_factory=Usage)
    priced: Decimal = Decimal(0)
    shared: Decimal = Decimal(0)
    """What the calls that a trial got for free would have cost it."""
    calls: int = 0
    unpriced: bool = False
    estimated: bool = False

    @property
    def cost(self) -> Decimal | None:
        return None if self.unpriced else self.priced

    @property
    def toward_ceiling(self) -> Decimal:
        return self.priced + self.shared

    def add(self, bill: Bill) -> None:
        if isinstance(bill, ModelReply) and bill.original:
            self.shared += bill.original.cost_usd or 0
        self.usage += bill.usage
        self.priced += bill.cost_usd or 0
        self.calls += bill.counts_as_call
        self.unpriced |= bill.cost_usd is None
        self.estimated |= bill.estimated


@dataclass(slots=True, eq=False, repr=False)
class Instance:
    """One ladder being run: the top one, or a child by recursion or handoff."""

    id: str
    program: Program
    depth: int
    recursion_depth: int
    """Counted from the top or the latest handoff, for `maxDepth`."""
    inputs: dict[str, str]
    knobs: dict[str, int | float]
    max_loops: int
    entry_step_id: str | None
    passed: dict[str, Value]
    """The `passFields` for the step at the cursor."""
    loop: int = -1
    in_loop: bool = False
    cursor: str | None = None
    """The step that is open or comes next; none at the end of a loop."""
    has_paused_here: bool = False
    """The run has stopped once for this arrival at the cursor, or for this trouble, and need not again."""
    open: Visit | None = None
    redirect: str | None = None
    """Where a person sent the run while a step was open."""
    last: Visit | None = None
    retried: Visit | None = None
    """The visit that the open step is trying again."""
    handing_off: bool = False
    visits: Counter[tuple[int, str]] = field(default_factory=Counter)
    results: dict[tuple[int, str], Visit] = field(default_factory=dict)
    """By loop and step, the latest visit whose calls have ended."""
    spend: Spend = field(default_factory=Spend)

    @property
    def ladder(self) -> Ladder:
        return self.program.ladder

    def visit_of(self, step_id: str) -> Visit:
        """The open step's visit, or one of its children's."""
        assert self.open is not None
        return self.open if self.open.step.id == step_id else self.open.child(step_id)

    def kept_node(self, step_id: str, number: int, request_hash: int | None) -> Node | None:
        """When a group runs again for another member's sake, what the node gave for the same request last time."""
        for member in self.retried.children if self.retried else ():
            before = member.nodes.get(number)
            if (
                before
                and before.status == "done"
                and not before.rejected
                and member.step.id == step_id
                and not member.is_stuck
            ):
                return before if before.request_hash == request_hash else None
        return None

    @property
    def answer(self) -> Node | None:
        """The exit step's latest survivor that nobody has rejected."""
        for loop in range(self.loop, -1, -1):
            visit = self.results.get((loop, self.ladder.exit))
            if visit and visit.survivors and not (visit.is_rejected or visit.survivors[-1].withheld):
                return visit.survivors[-1]
        return None


@dataclass(slots=True, eq=False, repr=False)
class RunState:
    run_id: str
    seq: int = 0
    format: int = 1
    """Whose rules the run follows, where a later format has changed them."""
    options: NamedOptions = field(default_factory=NamedOptions)
    ceilings: Ceilings = field(default_factory=Ceilings)
    stack: list[Instance] = field(default_factory=list)
    instances_started: int = 0
    programs: dict[tuple[str, int | None], Program] = field(default_factory=dict)
    slates: dict[str, dict[tuple[str, str, str], SlateFile]] = field(default_factory=dict)
    """The run's own copy, by ladder id and path."""
    slates_loaded: set[tuple[str, int | None]] = field(default_factory=set)
    tools: dict[tuple[str, int | None], list[ToolSpec]] = field(default_factory=dict)
    """By ladder id and version."""
    inherited_results: dict[str, ToolOutcome] = field(default_factory=dict)
    unknown_outcomes: set[str] = field(default_factory=set)
    is_fork: bool = False
    instructions: dict[tuple[str, str], str] = field(default_factory=dict)
    """Prompts edited by hand, by ladder id and step."""
    history: dict[tuple[str, int, str], Visit] = field(default_factory=dict)
    """Every instance's results, oldest first."""
    size: int = 0
    """No text that the run holds is longer."""
    log_limit: int | None = None
    hops: int = 0
    calls: int = 0
    tool_calls: int = 0
    """With the nodes of code steps."""
    tool_calls_asked: int = 0
    requests_opened: int = 0
    milestones: int = 0
    """How far the run has come, in a measure that a faithful replay shares."""
    repeated_through: int = 0
    """In a replay, the seq of the last recorded intervention that has been repeated."""
    earlier_turns: tuple[Message, ...] = ()
    """Of the caller's conversation."""
    given_fields: list[tuple[str, Value | list[Value]]] = field(default_factory=list)
    latest_handoffs: bool = False
    warnings: int = 0
    failed_calls: int = 0
    reported: set[tuple[str, str | None]] = field(default_factory=set)
    """The code and step of each error so far."""
    spend_at_pause: Decimal | None = None
    """When the run last paused for its spend. Only a mark at or above that can pause it again."""
    pause: StepPaused | None = None
    ending: PipelineComplete | None = None

    @property
    def instance(self) -> Instance:
        """The innermost instance: the one that is running."""
        return self.stack[-1]

    @property
    def top(self) -> Instance:
        return self.stack[0]

    @property
    def spend(self) -> Spend:
        return self.top.spend

    @property
    def requests(self) -> list[RequestOpened]:
        """Those that are open."""
        return self.instance.open.requests if self.instance.open else []

    @property
    def asks_people(self) -> bool:
        return any(program.ladder.ask_steps for program in self.programs.values())

    @property
    def log_is_full(self) -> bool:
        return self.log_limit is not None and self.size > self.log_limit

    @property
    def json_by_type(self) -> bool:
        """Format 1 took the first JSON in a text, whatever type was asked for."""
        return self.format > 1

    @property
    def clock(self) -> str:
        """The only time that a prompt can see, so that pausing and replaying change no prompt."""
        return self.top.inputs["systemTime"]

    @property
    def next_instance_id(self) -> str:
        return f"{self.run_id}.{self.instances_started}" if self.instances_started else self.run_id

    @property
    def next_request_id(self) -> str:
        return f"request_{self.requests_opened + 1}"

    @property
    def recursions(self) -> int:
        return sum(instance.recursion_depth > 0 for instance in self.stack)

    def instruction(self, step: Step) -> str | None:
        """The step's `systemPrompt`, or what a person has put in its place."""
        return self.instructions.get((self.instance.program.id, step.id), step.system_prompt)

    @property
    def files(self) -> list[SlateFile]:
        """The slate files that the running instance's ladder declares, and those added to its shared folders."""
        copy = self.slates.get(self.instance.program.id, {})
        written = [path for path, file in copy.items() if file.modified]
        return [
            copy[path]
            for slate in self.instance.ladder.slates
            for folder in slate.folders
            for name in folder.contents(slate.title, written)
            if (path := (slate.title, folder.name, name)) in copy
        ]
