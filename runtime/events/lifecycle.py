"""The 16 lifecycle events."""

from collections.abc import Iterable
from typing import Literal, Self

from pydantic import Field

from runtime.events.envelope import NODE_KEYS, STEP_KEYS, AboutNode, AboutStep, Format, Payload, Trait
from runtime.events.options import NamedOptions, Program
from runtime.events.values import Value
from runtime.ladder import Ceilings, Jump
from runtime.ladder.steps import StepType
from runtime.providers.endings import ReplyEnding
from runtime.providers.port import Message, Usage
from runtime.wire import Usd, Wire, omitted_when

Status = Literal["completed", "aborted", "failed"]
Ceiling = Literal["maxSpend", "maxHops", "maxLlmCalls", "maxToolCalls"]
PauseReason = Literal["breakpoint", "step", "requested", "spend", "trouble", "fork", "recovered", "blocked", "input"]

_RECURSION_KEYS = (*STEP_KEYS, "parent_instance_id", "child_instance_id", "depth")
_JUMP_KEYS = ("jump.ladder_id", "jump.step_id")


class PipelineStart(Payload):
    type = "pipeline_start"
    traits = Trait.LIFECYCLE | Trait.OUTLINE
    public = ("max_loops", "ceilings", "ladder_id", "version", "depth", "knobs")

    max_loops: int
    ceilings: Ceilings
    ladder_id: str
    version: int | None = None
    depth: int
    """How many instances this one is inside, by recursion or handoff."""
    knobs: dict[str, int | float]
    inputs: dict[str, str]
    """A child gives only `context` and its own defaults, and has its parent's other inputs."""
    program: Program | None = None
    """Left out when the log already holds this ladder at this version."""
    options: NamedOptions | None = None
    """Only the top instance has them."""
    history: tuple[Message, ...] = omitted_when(())
    """The caller's user and assistant turns before the last user message."""
    entry_step_id: str | None = None
    passed: dict[str, Value] = {}
    given_fields: list[tuple[str, Value | list[Value]]] = omitted_when([])
    """For a playground's ladder of one step: its fields, as another run read them."""
    format: Format = 1
    """The version of the log, which says by which rules a replay reads it."""
    log_limit: int | None = omitted_when(None)
    """The most characters that the log may hold. Format 1 had no limit."""
    latest_handoffs: bool = omitted_when(False)
    """This replay hands off to ladders as they are now, not as they were recorded."""
    traceparent: str | None = omitted_when(None)
    """The span of the request that started the run. A fork's is in its `forked` event."""

    @property
    def size(self) -> int:
        return super().size + (len(self.program.source) if self.program else 0)

    def shared_texts(self) -> Iterable[str]:
        given = (value for _, each in self.given_fields for value in (each if isinstance(each, list) else [each]))
        return (*self.inputs.values(), *(message.content for message in self.history), *(v.text for v in given))


class LoopStart(Payload):
    type = "loop_start"
    traits = Trait.LIFECYCLE | Trait.OUTLINE
    public = ("loop_index",)

    loop_index: int


class LoopComplete(Payload):
    type = "loop_complete"
    traits = Trait.LIFECYCLE | Trait.OUTLINE
    public = ("loop_index",)

    loop_index: int


class StepStart(AboutStep):
    type = "step_start"
    traits = Trait.LIFECYCLE | Trait.MILESTONE | Trait.OUTLINE
    public = (*STEP_KEYS, "name", "step_type", "timeline", "heading", "node_heading", "mid_ladder_entry")

    name: str
    step_type: StepType
    timeline: Literal["circle", "init"] | None = None
    heading: str | None = None
    node_heading: str | None = None
    mid_ladder_entry: bool = False


class StepComplete(AboutStep):
    type = "step_complete"
    traits = Trait.LIFECYCLE | Trait.MILESTONE | Trait.OUTLINE
    public = (*STEP_KEYS, "action", "next_step_id", "target_ladder_id", "cut_short")

    action: Literal["continue", "jump", "handoff", "abort", "retry"]
    next_step_id: str | None = None
    """Where the action leads; none at the end of a loop."""
    target_ladder_id: str | None = None
    passed: dict[str, Value] = {}
    cut_short: bool = False
    """The run ended during this step, by a failure, a ceiling or a person."""

    def shared_texts(self) -> Iterable[str]:
        return (value.text for value in self.passed.values())


class StepPaused(Payload):
    type = "step_paused"
    traits = Trait.LIFECYCLE | Trait.OUTLINE
    public = ("loop_index", "step_index", "step_id", "visit", "reason", "message")

    loop_index: int
    step_index: int
    step_id: str
    visit: int
    reason: PauseReason
    message: str | None = omitted_when(None)
    """When `blocked`, which of the host's settings blocks the run."""


class PipelineResumed(Payload):
    type = "pipeline_resumed"
    traits = Trait.LIFECYCLE | Trait.OUTLINE
    public = ("loop_index", "step_id", "visit", "reason")

    loop_index: int
    step_id: str | None
    visit: int | None = None
    reason: Literal["resumed", "recovered"]
    by: str | None = None


class _AboutChild(Payload):
    child_instance_id: str

    def moved(self, old_run_id: str, new_run_id: str) -> Self:
        ids = {name: value.replace(old_run_id, new_run_id) for name, value in self if name.endswith("_instance_id")}
        return self.model_copy(update=ids)


class _AboutRecursion(_AboutChild, AboutStep):
    parent_instance_id: str = Field(alias="parentInstanceID")
    depth: int


class RecursionStart(_AboutRecursion):
    type = "recursion_start"
    traits = Trait.LIFECYCLE | Trait.NAMES_INSTANCES
    public = _RECURSION_KEYS


class RecursionComplete(_AboutRecursion):
    type = "recursion_complete"
    traits = Trait.LIFECYCLE | Trait.NAMES_INSTANCES
    public = _RECURSION_KEYS

    output: str | None
    node_number: int
    """The node that now holds the child's answer; the step's other nodes no longer count."""
    ending: ReplyEnding = omitted_when("whole")


class HandoffStart(_AboutChild):
    type = "handoff_start"
    traits = Trait.LIFECYCLE | Trait.NAMES_INSTANCES
    public = ("loop_index", "from_step_id", "visit", "child_instance_id", "target_ladder_id", *_JUMP_KEYS)

    loop_index: int
    from_step_id: str = Field(alias="from")
    visit: int
    target_ladder_id: str
    jump: Jump

    @property
    def size(self) -> int:
        return len(self.model_dump_json())


class HandoffComplete(_AboutChild):
    type = "handoff_complete"
    traits = Trait.LIFECYCLE | Trait.NAMES_INSTANCES
    public = ("child_instance_id", "target_ladder_id")

    target_ladder_id: str
    output: str | None


class NodeCountResolved(Payload):
    """With no `step_id`, it is the number of loops that was clamped."""

    type = "node_count_resolved"
    traits = Trait.LIFECYCLE
    public = (*STEP_KEYS, "requested", "resolved", "clamped", "limit", "accepted", "reason")

    loop_index: int | None = None
    step_id: str | None = omitted_when(None)
    group_id: str | None = None
    visit: int | None = None
    requested: int
    resolved: int
    clamped: bool
    limit: int
    accepted: bool = True
    reason: str


class NodeSurvivors(AboutStep):
    type = "node_survivors"
    traits = Trait.LIFECYCLE
    public = (
        *STEP_KEYS,
        "requested_nodes",
        "surviving_nodes",
        "failed_nodes",
        "surviving_node_numbers",
        "considered_node_numbers",
    )

    requested_nodes: int
    surviving_nodes: int
    failed_nodes: int
    surviving_node_numbers: list[int]
    considered_node_numbers: list[int]


class NodeFailed(AboutNode):
    type = "node_failed"
    traits = Trait.LIFECYCLE | Trait.MILESTONE
    public = (*NODE_KEYS, "message")

    message: str


class RunError(Payload):
    type = "error"
    traits = Trait.LIFECYCLE
    public = (*STEP_KEYS, "message", "code", "non_fatal", "ceiling_exceeded", "ceiling", "output_step_id")

    message: str
    code: Literal[
        "aborted",
        "answer_reused",
        "calls_failed",
        "ceiling",
        "divergence",
        "dynamic",
        "edit",
        "empty_output",
        "failed",
        "gate",
        "handoff",
        "items_failed",
        "knob",
        "log_limit",
        "parameter_dropped",
        "prompt_truncated",
        "recursion",
        "rejected",
        "rounds",
        "slate",
        "tools",
        "truncated",
        "unpriced",
    ]
    loop_index: int | None = None
    step_id: str | None = None
    group_id: str | None = None
    visit: int | None = None
    node_number: int | None = omitted_when(None)
    non_fatal: bool = False
    ceiling_exceeded: bool = Field(False, alias="ceiling_exceeded")
    ceiling: Ceiling | None = None
    output_step_id: str | None = None
    """At a ceiling, the step that the best output so far came from."""

    @property
    def is_warning(self) -> bool:
        """It casts doubt on the answer. A model with no price does not, and its cost already says so."""
        return self.non_fatal and self.code != "unpriced"


class Divergence(Wire):
    """A prompt that differs, a recorded call that was not made, or two answers. `recorded` and `actual` are those."""

    kind: Literal["prompt", "unused", "answer"] = "prompt"
    step_id: str
    node_number: int
    recorded: str | None
    """The recorded prompt; none when the call was never recorded."""
    actual: str


class PipelineComplete(Payload):
    type = "pipeline_complete"
    traits = Trait.LIFECYCLE | Trait.OUTLINE
    public = ("status", "output", "usage", "cost_usd", "ceiling", "error", "ending")

    status: Status
    output: str | None
    usage: Usage
    cost_usd: Usd | None
    ceiling: Ceiling | None = None
    error: str | None = None
    divergence: Divergence | None = None
    ending: ReplyEnding = omitted_when("whole")
    """Of the reply that `output` came from."""

    @property
    def is_partial(self) -> bool:
        """The answer is only what there was when a ceiling or the output limit was reached."""
        return self.ceiling is not None or self.ending not in ("whole", "empty")


LIFECYCLE = Payload.types_with(Trait.LIFECYCLE)
