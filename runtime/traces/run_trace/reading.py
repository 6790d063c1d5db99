"""Parses a run trace as written by Cori, as shown in Cori's manual, or as written by the studio."""

import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from runtime.providers.port import Usage
from runtime.traces.documents import UnreadableError, first_error
from runtime.traces.run_trace.writing import GAVE_THE_ANSWER
from runtime.wire import as_text

_TEN_YEARS_MS = 10 * 365 * 24 * 3600 * 1000


def display_text(value: Any) -> str:
    """Format any JSON value for display."""
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)


def _in_utc(value: datetime) -> datetime:
    if not 1970 <= value.year < 9000:
        raise ValueError("should be a time since 1970")
    return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


def _identity(value: Any) -> str | None:
    match value:
        case {"Person": {"user_id": name}} | {"Service": {"pool": name}}:
            return as_text(name)
        case {"kind": "person", "user_id": name} | {"kind": "service", "pool": name}:
            return as_text(name)
    return None if value is None else as_text(value)


def _is_our_output(value: Any) -> bool:
    """Beside its text it has only the call's place in the ladder, and its summary is that text shortened."""
    return isinstance(value, dict) and value.keys() >= {"text", "node", "loop", "visit", "depth"}


def _output_text(value: Any) -> str:
    match value:
        case {"text": str(text), **others} if not others or _is_our_output(value):
            return text
    return display_text(value)


def _outcome(status: Any) -> Any:
    return "completed" if status in ("ok", "succeeded") else status


Timestamp = Annotated[datetime, AfterValidator(_in_utc)]
Milliseconds = Annotated[float, Field(ge=0, le=_TEN_YEARS_MS)]
Count = Annotated[int, Field(ge=0, lt=10**15)]
Euros = Annotated[Decimal, Field(ge=0, lt=10**9)]
Identity = Annotated[str | None, BeforeValidator(_identity)]
OptionalText = Annotated[str | None, BeforeValidator(lambda value: display_text(value) or None)]
Label = Annotated[str, Field(min_length=1, max_length=1000)]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Tokens(_Part):
    input_tokens: Count | None = None
    output_tokens: Count | None = None

    @property
    def usage(self) -> Usage:
        return Usage.of(self.input_tokens or 0, self.output_tokens or 0)


class Cost(Tokens):
    total_eur: Euros | None = None
    unpriced_calls: Any = None

    @property
    def known_eur(self) -> Decimal | None:
        """The format needs a number, so our own trace of a run with only unpriced calls says 0."""
        return None if self.unpriced_calls and not self.total_eur else self.total_eur


class _Timed(_Part):
    started_at: Timestamp
    ended_at: Timestamp | None = None
    duration_ms: Milliseconds | None = None
    error: OptionalText = None

    @property
    def end(self) -> datetime:
        return max(self.started_at, self.ended_at or self.started_at + timedelta(milliseconds=self.duration_ms or 0))


class Activity(_Timed):
    activity_id: str | None = None
    step_name: Label
    kind: Label
    status: Annotated[Literal["completed", "failed", "skipped"], BeforeValidator(_outcome)]
    attempts: Count = 1
    route: OptionalText = None
    task_queue: OptionalText = None
    worker_identity: Identity = None
    input_summary: Any = None
    output_summary: Any = None
    output: Any = None
    cost_eur: Euros | None = None
    tokens: Tokens | None = None
    notes: OptionalText = None

    @property
    def text(self) -> str:
        return _output_text(self.output_summary if self.output is None else self.output)

    @property
    def summary(self) -> str | None:
        """`output_summary`, where it says something that `text` does not."""
        summary = _output_text(self.output_summary)
        return summary if summary and summary != self.text and not _is_our_output(self.output) else None


class RunTrace(_Timed):
    run_id: Label
    workflow_id: Label
    status: Annotated[Literal["completed", "failed"], BeforeValidator(_outcome)]
    trigger: Annotated[str, Field(max_length=40)] = "cli"
    dry_run: bool | None = None
    requesting_identity: Identity = None
    source: Any = None
    params: Any = None
    activities: list[Activity]
    cost: Cost | None = None

    @property
    def input(self) -> str:
        match self.params:
            case {"input": str(text), "knobs": dict(), "model": _}:
                return text
        return "" if self.params in (None, {}) else as_text(self.params)

    @property
    def answer(self) -> str | None:
        """The format has no result: ours marks an activity, and in Cori's the last one stands for it."""
        marked = [each for each in self.activities if (each.notes or "").startswith(GAVE_THE_ANSWER)]
        done = [each for each in self.activities if each.status == self.status == "completed"]
        return next((each.text for each in reversed(marked or done)), None)

    @property
    def source_description(self) -> str | None:
        """`source` in one line."""
        match self.source:
            case {"kind": "remote", "host": host, "repo": repo}:
                path = "/".join(str(part) for part in (host, repo, self.source.get("subpath")) if part)
                revision = self.source.get("ref") or self.source.get("sha")
                return f"{path}@{revision}" if revision else path
            case {"path": str(path)}:
                return path
        return None if self.source is None else as_text(self.source)


def read_run_trace(document: dict[str, Any]) -> RunTrace:
    if not document.keys() & {"run_id", "activities"}:
        raise UnreadableError('The file is neither a run trace, which has a "run_id", nor an export of a run.')
    try:
        return RunTrace.model_validate(document)
    except ValidationError as error:
        raise UnreadableError(f"The run trace is damaged: {first_error(error)}.") from None
