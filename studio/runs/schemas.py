"""What the runs API takes and gives."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, JsonValue, model_validator

from runtime.engine.debugger.preview import Preview
from runtime.engine.debugger.recording import Handoffs
from runtime.engine.debugger.remaining import RemainingStep
from runtime.engine.ports import Breakpoint, Controls
from runtime.events import Divergence, Edit, NamedOptions, OptionChanges, RunOptions, SlateFile
from runtime.providers.endings import ReplyEnding
from runtime.providers.port import Usage
from runtime.traces.feedback import Metadata, Note, Rating, Tags
from runtime.wire import StrictWire, Usd, Wire
from studio import outages
from studio.accounts.models import User
from studio.runs.actions import Action, Permissions
from studio.runs.messages import Messages, attachment_in_input, last_user_index, transcript
from studio.runs.models import ACTIVE, ENDED, Run, Status

Seq = Annotated[int, Field(ge=0, lt=2**31)]
Breakpoints = Annotated[list[Breakpoint], Field(max_length=1000)]
Threshold = Annotated[Decimal, Field(ge=0, le=1_000_000)]


class RunRequest(StrictWire, RunOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"ladder": "local/first-ladder", "input": "Why rain?"}]})

    ladder: str
    input: str = ""
    messages: Messages | None = Field(None, description="In place of `input`: a conversation, in OpenAI's format.")
    inputs: dict[str, JsonValue] = {}
    tags: Tags = []
    metadata: Metadata = {}
    breakpoints: Breakpoints = []
    stepping: bool = False
    pause_above_usd: Threshold | None = None
    pause_on_trouble: bool = False

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, body: Any) -> Any:
        return {key: value for key, value in body.items() if value is not None} if isinstance(body, dict) else body

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if self.messages and self.input:
            raise ValueError('send "input" or "messages", not both')
        if self.messages and (attachment := attachment_in_input(self.messages)):
            raise ValueError(attachment[1])
        return self

    @property
    def context(self) -> str:
        return self.messages[last_user_index(self.messages)].text if self.messages else self.input

    @property
    def other_inputs(self) -> dict[str, JsonValue]:
        """With one message, the run builds `input.conversation` itself."""
        if self.messages and len(self.messages) > 1:
            return {"conversation": transcript(self.messages)} | self.inputs
        return self.inputs

    @property
    def controls(self) -> Controls:
        return Controls(**{name: value for name, value in self if name in Controls.model_fields})


class ResumeRequest(StrictWire):
    at: str | None = Field(None, description="Another step of the current instance to go on from.")


class BreakpointsRequest(StrictWire):
    breakpoints: Breakpoints
    pause_above_usd: Threshold | None = None
    pause_on_trouble: bool = False


class EditsRequest(StrictWire):
    if_seq: Seq = Field(description="The run's `lastSeq` as you saw it.")
    edits: list[Edit] = Field(max_length=1000)


class ForkRequest(OptionChanges):
    at: Seq = Field(description="The seq of a `step_start` event.")
    ladder: str | None = None


class ReplayRequest(StrictWire):
    ladder: str | None = None
    live: bool = False
    handoffs: Handoffs | None = Field(
        None, description="Which versions it hands off to. By default `latest` with `ladder`, and else `recorded`."
    )


class MarksRequest(StrictWire):
    shared: bool | None = None
    starred: bool | None = None
    tags: Tags | None = Field(None, description="Replaces all of its tags.")
    note: Note | None = None
    rating: Rating | None = None


class EventsQuery(BaseModel):
    after: int = Field(0, ge=0, lt=2**31)
    limit: int = Field(1000, ge=1, le=100_000)


class StateQuery(BaseModel):
    at: int | None = Field(None, ge=0, lt=2**31, description="A seq; by default the last.")


class Position(Wire):
    step_id: str
    loop_index: int
    instance_id: str


class Permission(Wire):
    allowed: bool
    reason: str | None = Field(description="Why not, in a sentence for the user.")


class RunOut(Wire):
    id: str
    ladder: str
    version: int | None
    name: str
    user: str
    trigger: str
    parent: str | None
    experiment: str | None = Field(description="The id of the experiment that it is a trial or a judge in.")
    status: Status
    waiting: bool = Field(description="No runner has a slot for it yet.")
    on_hold: str | None = Field(
        description="Why it cannot go on for now, such as a full disk, or a log that a newer version wrote."
    )
    input: str = Field(description="Its first 300 characters; the first event has all of it.")
    model: str | None
    dry_run: bool
    live: bool = Field(description="It is a replay that may call the provider.")
    ceiling: str | None
    output: str | None
    ending: ReplyEnding | None = Field(description="How the reply that gave `output` ended; `cut` at the output limit.")
    warnings: int = Field(description="How many things went wrong without ending the run.")
    failed_calls: int
    error: str | None
    divergence: Divergence | None
    calls: int
    usage: Usage
    cost_usd: Usd | None = Field(description="Null when a call had no known price.")
    priced_usd: Usd = Field(description="The cost of the calls that had a price.")
    cost_eur: float | None = Field(description="Only for an imported run trace, whose `costUsd` is null.")
    estimated: bool
    last_seq: int
    position: Position | None
    pause_reason: str | None
    pause_requested: bool
    abort_requested: bool
    breakpoints: list[Breakpoint]
    stepping: bool
    pause_above_usd: Usd | None
    pause_on_trouble: bool
    shared: bool
    starred: bool
    tags: list[str]
    metadata: dict[str, str]
    note: str
    rating: Rating
    created_at: datetime
    ended_at: datetime | None
    duration_ms: int | None = Field(description="From start to end, pauses included.")
    working_ms: int = Field(description="Without pauses and outages, and for a fork only its own. Pages show this.")
    current_ladder: str | None = Field(description="The id that its ladder has now; null if you cannot open it.")
    actions: dict[Action, Permission] = Field(description="What you may do with the run now.")

    @classmethod
    def of(cls, run: Run, user: User) -> Self:
        """As `user` sees it."""
        return cls.list_of([run], user)[0]

    @classmethod
    def list_of(cls, runs: Sequence[Run], user: User) -> list[Self]:
        permissions = Permissions(user, runs)
        return [cls._of(run, permissions) for run in runs]

    @classmethod
    def _of(cls, run: Run, permissions: Permissions) -> Self:
        controls, active, ladder = run.controls, run.status in ACTIVE, permissions.ladder(run)
        reasons = {action: permissions.why_not(run, action) for action in Action}
        renamed: dict[str, Any] = {
            "ladder": run.ladder_id,
            "current_ladder": ladder and ladder.ladder_id,
            "actions": {action: {"allowed": not why, "reason": why} for action, why in reasons.items()},
            "version": run.version_number,
            "name": run.title,
            "user": run.user.username,
            "parent": run.parent_id,
            "experiment": run.experiment_id or None,
            "waiting": active and not run.driver,
            "on_hold": _on_hold(run),
            "input": run.input_start,
            "ending": None if run.output is None else run.ending,
            "pause_requested": active and controls.pause_request is not None,
            **{name: getattr(run, name) or None for name in ("model", "ceiling", "error", "pause_reason")},
            **{name: value for name, value in controls if name in cls.model_fields},
        }
        return cls(**{name: getattr(run, name) for name in cls.model_fields.keys() - renamed}, **renamed)


def _on_hold(run: Run) -> str | None:
    if run.status not in ENDED and not run.driver and run.needs_newer_version:
        return run.needs_newer_version
    return outages.current() if run.status in ACTIVE else None


class RunsOut(Wire):
    runs: list[RunOut]
    next: str | None = Field(description="The `cursor` of the next page.")


class EventOut(Wire):
    seq: int
    run_id: str
    instance_id: str
    type: str
    at: AwareDatetime
    data: dict[str, Any]


class EventsOut(Wire):
    events: list[EventOut]
    more: bool


class StateOut(Preview):
    seq: int
    slates: list[SlateFile]
    instructions: dict[str, str] = Field(description="Of the steps in `next`, by id. A dynamic step's is as written.")


class ForkPreview(Wire):
    step_id: str
    inherited_calls: int
    worst_case_usd: Usd | None
    problem: str | None = Field(None, description="Why the fork would stop at its first step, such as a ceiling.")
    steps: list[RemainingStep] = Field(description="The steps that may still run, each with the model it will use.")
    options: NamedOptions = Field(description="The parent's options at that step, with the fork's changes.")
    knobs: dict[str, int | float]
    max_spend: Usd


class AnswerOut(Wire):
    html: str
