"""What the playground's API takes and gives."""

from typing import Annotated, Literal

from pydantic import Field

from runtime.events.requests import ShownField
from runtime.experiments.plan import SpendCap
from runtime.experiments.steps import StepSettings
from runtime.wire import StrictWire, Usd, Wire
from studio.runs.schemas import Seq

MAX_COLUMNS = 6
MAX_SAMPLES = 20
MAX_INPUTS = 50
MAX_SAMPLES_IN_A_COLUMN = 200

RunId = Annotated[str, Field(max_length=100)]


class OpenRequest(StrictWire):
    run_id: RunId
    at: Seq = Field(description="The seq of the step's `step_start` event.")
    node: int = Field(1, ge=1, lt=2**31)


class InputsRequest(StrictWire):
    runs: list[RunId] = Field(max_length=MAX_INPUTS - 1, description="Besides the playground's own run.")


class DrawRequest(StrictWire):
    settings: StepSettings = Field(StepSettings(), description="A key that is left out keeps the original's value.")
    samples: int = Field(5, ge=1, le=MAX_SAMPLES, description="For each input.")
    max_spend: SpendCap | None = Field(None, description="As for an experiment.")


class ContinueRequest(StrictWire):
    sample: RunId = Field(description="The `runId` of a sample that has an output.")
    resume: bool = Field(True, description="If not, the fork stays paused before the step's gate.")


class InputOut(Wire):
    """The step in one run."""

    run_id: str
    at: int
    node: int
    title: str = Field(description="The start of the run's input.")
    fields: list[ShownField] = Field(description="Long texts are shortened here, and sent whole to the model.")
    output: str | None = Field(description="What the node gave in that run.")
    error: str | None
    passed: bool | None = Field(description="The gate's verdict then.")
    reason: str | None


class Candidate(Wire):
    run_id: str
    title: str
    group: Literal["failing", "passing", "recent"] = Field(description="The first two are trials of the same variant.")


class CandidatesOut(Wire):
    runs: list[Candidate]


class Sample(Wire):
    number: int
    run_id: str | None = Field(None, description="Follow it on the websocket while its `status` is `running`.")
    status: Literal["pending", "running", "stopped", "done"]
    output: str | None = None
    error: str | None = Field(None, description="A provider's failure. The sample is then in no rate.")
    note: str | None = Field(None, description="Why it has no output, or a warning such as that it was cut off.")
    passed: bool | None = Field(None, description="The gate's verdict.")
    reason: str | None = None
    score: float | None = Field(None, description="By the playground's `scorer`.")
    score_reason: str | None = None
    cost_usd: Usd | None = None
    duration_ms: int | None = None


class Rate(Wire):
    passed: int
    of: int


class Rates(Wire):
    gate: Rate | None
    scorer: Rate | None = Field(description="The samples that scored 1.")
    errors: int


class InputSamples(Rates):
    run_id: str
    samples: list[Sample]


class ColumnOut(Rates):
    number: int
    settings: StepSettings
    samples: int
    status: Literal["running", "stopped", "completed"]
    stop_reason: str | None
    spent_usd: Usd
    cost_per_sample_usd: Usd | None = Field(description="Null if the model has no price, or no sample has ended.")
    duration_ms: int | None = Field(description="Of a sample, on average.")
    inputs: list[InputSamples] = Field(description="Those that the playground had when the column was drawn.")


class ColumnsOut(Wire):
    columns: list[ColumnOut]


class PlaygroundOut(ColumnsOut):
    id: str
    run_id: str
    at: int
    node: int
    ladder: str
    version: int | None
    step_id: str
    step_name: str
    gate: str | None = Field(description="What the gate expects.")
    scorer: str | None = Field(description="If every input is a trial of one experiment, its first scorer.")
    has_tools: bool = Field(description="Those with effects are not run here.")
    is_dynamic: bool = Field(description="A model wrote its instruction, so there is nothing to save.")
    original: StepSettings = Field(description="What the node was called with.")
    inputs: list[InputOut] = Field(description="The playground's own run comes first.")
