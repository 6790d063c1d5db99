"""What the experiments API takes and gives."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from runtime.experiments.funnel import FunnelStep
from runtime.experiments.plan import MAX_SCORERS, SpendCap
from runtime.experiments.scorers import Scorer
from runtime.experiments.statistics import Comparison, Estimate
from runtime.wire import StrictWire, Usd, Wire

CaseFilter = Literal["failures", "errors", "regressions", "disagreements"]


class ContinueRequest(StrictWire):
    max_spend: SpendCap | None = Field(None, description="A new cap on all that the experiment spends.")


class ScorersRequest(StrictWire):
    scorers: list[Scorer] = Field(min_length=1, max_length=MAX_SCORERS)


class PageQuery(BaseModel):
    offset: int = Field(0, ge=0, lt=2**31)


class ExperimentsQuery(PageQuery):
    limit: int = Field(50, ge=1, le=200)


class TrialsQuery(PageQuery):
    limit: int = Field(1000, ge=1, le=100_000)


class CasesQuery(PageQuery):
    limit: int = Field(50, ge=1, le=200)
    only: CaseFilter | None = None
    scorer: str | None = Field(None, description="The one that `only` goes by. By default it is the first.")


class PlanPreview(Wire):
    cases: int
    variants: list[str]
    trials: int
    at_most_usd: Usd = Field(description="The lowest of `maxSpend`, the daily limit, and the runs' own ceilings.")
    unpriced_models: list[str] = Field(description="No cap applies to these.")


class ComparisonOut(Comparison):
    summary: str


class ScoreSummary(Estimate):
    scored: int = Field(description="Cases.")
    errors: int = Field(description="Trials. They are not in the mean.")
    vs_baseline: ComparisonOut | None
    on_frontier: bool = Field(description="No other variant is as good and cheaper, or better and as cheap.")


class VariantOut(Wire):
    name: str
    ladder: str
    version: int | None
    model: str
    done: int
    errors: int = Field(description="Trials whose run ended in an error.")
    cost_usd: Usd | None = Field(description="Of all its trials, with no call shared. Null if a call had no price.")
    cost_per_trial_usd: Usd | None
    duration_ms: int | None = Field(description="Of a trial's calls along its longest path, on average.")
    judge_cost_usd: Usd | None
    scores: dict[str, ScoreSummary]
    funnel: list[FunnelStep]
    funnel_summary: str | None


class ScorerOut(Wire):
    name: str
    is_judge: bool


class Reuse(Wire):
    id: str | None = Field(description="Null once that experiment has been deleted.")
    name: str | None
    created_at: datetime | None
    calls: int


class ExperimentBrief(Wire):
    id: str
    name: str
    user: str
    status: Literal["running", "stopped", "completed"]
    stop_reason: str | None
    dataset: str
    dataset_version: int
    cases: int
    repeats: int
    trials: int
    done: int
    spent_usd: Usd = Field(description="What trials and judges have paid, for the calls that had a price.")
    has_unpriced_calls: bool
    max_spend: Usd
    created_at: datetime
    ended_at: datetime | None


class ExperimentsOut(Wire):
    experiments: list[ExperimentBrief]
    more: bool


class ExperimentOut(ExperimentBrief):
    errors: int = Field(description="Trials with an error in their run or in any score.")
    shared_calls: int = Field(description="Calls that one of its trials got from another.")
    reuse: Reuse | None
    input: str | None
    columns: list[str]
    scorers: list[ScorerOut]
    variants: list[VariantOut]


class ScoreDetail(Wire):
    reason: str = Field(description="Why it scored so, or the error.")
    run_id: str | None = Field(description="A judge's run.")


class TrialOut(Wire):
    case: int
    variant: str
    repeat: int
    status: Literal["pending", "running", "scoring", "done"]
    run_id: str | None
    output: str | None
    scores: dict[str, float | None] = Field(description="By scorer. Null is an error.")
    details: dict[str, ScoreDetail]
    error: str | None = Field(description="Of its run, or else of its first scorer that had one.")
    note: str | None = Field(description="Why there is no answer, or the run's last warning.")
    loss: str | None = Field(description="If it failed the first scorer, where a right answer was lost.")
    loss_step_id: str | None
    cost_usd: Usd | None
    duration_ms: int | None


class TrialsOut(Wire):
    trials: list[TrialOut]
    more: bool


class CaseOut(Wire):
    case: int
    values: dict[str, JsonValue]
    trials: list[TrialOut]


class CasesOut(Wire):
    cases: list[CaseOut] = Field(description="Their long texts are shortened.")
    count: int
    counts: dict[CaseFilter, int]
