"""The state of a run and its instances. Only `fold.apply` changes these objects, and those in `visits.py`."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal

from runtime.engine.state.visits import Node, Visit
from runtime.events import (
    Bill,
    Message,
    ModelReply,
    NamedOptions,
    PipelineComplete,
    Program,
    RequestOpened,
    SlateFile,
    StepPaused,
    ToolCall,
    ToolOutcome,
    Value,
)
from runtime.ladder import Ceilings, Ladder, Step
from runtime.providers.port import Usage
from runtime.tools.port import ToolSpec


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
    effects: tuple[ToolCall, ...] = ()
    """The calls with effects that the open step has started, in this visit and in those that it is trying again."""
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
        """When another member makes a group run again: the node's last result, if its request is unchanged."""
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
            if visit and visit.survivors and not (visit.is_rejected or visit.survivors[-1].withheld_by):
                return visit.survivors[-1]
        return None


@dataclass(slots=True, eq=False, repr=False)
class RunState:
    run_id: str
    seq: int = 0
    format: int = 1
    """The log format whose rules the run follows."""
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
    """The characters in the log so far, and so an upper bound on any text that the run holds."""
    log_limit: int | None = None
    hops: int = 0
    calls: int = 0
    tool_calls: int = 0
    """The nodes of code steps count too."""
    tool_calls_asked: int = 0
    requests_opened: int = 0
    milestones: int = 0
    """How far the run has come, in a measure that a faithful replay shares."""
    repeated_through: int = 0
    """In a replay, the seq of the last recorded intervention that has been repeated."""
    earlier_turns: tuple[Message, ...] = ()
    """The caller's conversation before its last message."""
    given_fields: list[tuple[str, Value | list[Value]]] = field(default_factory=list)
    latest_handoffs: bool = False
    warnings: int = 0
    failed_calls: int = 0
    reported: set[tuple[str, str | None]] = field(default_factory=set)
    """The code and step of each error so far."""
    spend_at_pause: Decimal | None = None
    """The spend when the run last paused for it. Only a threshold at or above that can pause it again."""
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
        """The open requests."""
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
