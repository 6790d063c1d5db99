"""Request and response schemas of the comparison route."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from runtime.events.calls import Kind
from runtime.providers.port import Usage
from runtime.traces.comparison import CallPair, ComparedEdit, Difference, StepPair, StepState
from runtime.traces.cost import Cost
from runtime.wire import Usd, Wire
from studio.runs.comparison.differences import CallDiffer, CallDiffs
from studio.runs.schemas import RunOut


class StepsQuery(BaseModel):
    offset: int = Field(0, ge=0, description="An index into all the steps, such as `firstDifference`.")
    limit: int = Field(50, ge=1, le=200, description="Fewer steps come if many of their calls differ.")


class FromAttributes(Wire):
    model_config = ConfigDict(from_attributes=True)


class DiffPart(FromAttributes):
    """`old` is the other run's text and `new` this run's. A gap says how many characters of each are left out."""

    kind: Literal["same", "changed", "gap"]
    old: str
    new: str
    old_omitted: int
    new_omitted: int


class ComparedSetting(FromAttributes):
    name: str
    run: JsonValue
    other: JsonValue


class ComparedToolCall(FromAttributes):
    call_id: str = Field(description="Its `tool_call` and `tool_result` events hold the arguments and the result.")
    turn: int
    tool: str
    status: str
    by: str | None
    reused: bool
    duration_ms: int


class ComparedCall(FromAttributes):
    seq: int = Field(description="The seq of its first `node_start`, which holds the whole prompt.")
    kind: Kind
    provider: str
    model: str
    status: str
    turns: int
    tool_calls: list[ComparedToolCall]
    error: str | None
    pruned: bool
    pruned_reason: str | None
    rejected: bool = Field(description="A person turned its output down or, for an ask step, the question.")
    edited: list[str]
    inherited: bool
    reused: bool
    usage: Usage
    cost_usd: Usd | None
    estimated: bool
    duration_ms: int | None


class ComparedNode(FromAttributes):
    node_number: int
    differences: list[Difference]
    run: ComparedCall | None
    other: ComparedCall | None
    prompt: list[DiffPart] | None = None
    output: list[DiffPart] | None = None
    tool_calls: list[DiffPart] | None = Field(None, description="If the tools, arguments or results differ.")

    @classmethod
    def of(cls, pair: CallPair, diffs: CallDiffs | None) -> Self:
        texts = {"prompt": diffs.prompt, "output": diffs.output, "tool_calls": diffs.tool_calls} if diffs else {}
        described = {"node_number": pair.node_number, "differences": pair.differences}
        return cls.model_validate(described | {"run": pair.run, "other": pair.other} | texts)


class ComparedTotal(FromAttributes):
    seq: int = Field(description="The seq of the step's `step_start`, where a fork can begin.")
    cost: Cost
    duration_ms: int
    inherited: bool


class ComparedStep(FromAttributes):
    instance: int = Field(description="0 for the top instance, else the number in the child's id.")
    loop_index: int
    step_id: str
    visit: int
    name: str
    state: StepState
    run: ComparedTotal | None
    other: ComparedTotal | None
    settings: list[ComparedSetting] = Field(description="The step's model settings, or an ask step's, that differ.")
    nodes: list[ComparedNode]

    @classmethod
    def of(cls, step: StepPair, differ: CallDiffer) -> Self:
        described = {name: getattr(step, name) for name in ("name", "state", "run", "other", "settings")}
        diffs = {pair.node_number: differ(pair) for pair in step.differing}
        nodes = [ComparedNode.of(pair, diffs.get(pair.node_number)) for pair in step.nodes]
        return cls.model_validate(step.place._asdict() | described | {"nodes": nodes})


class ComparisonOut(FromAttributes):
    run: RunOut
    other: RunOut
    settings: list[ComparedSetting] = Field(description="Only the settings that differ.")
    run_edits: list[ComparedEdit]
    other_edits: list[ComparedEdit]
    input: list[DiffPart]
    answer: list[DiffPart]
    step_count: int
    first_difference: int | None = Field(description="An index into all the steps; null if every call is the same.")
    steps: list[ComparedStep]
    next_offset: int | None
