"""An ended run as one summary, in the run-trace format of the Cori workflow runner."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Any

from runtime import events as ev
from runtime.engine.calls.settings import main_model
from runtime.engine.state import RunState
from runtime.engine.state.fold import apply
from runtime.events.envelope import timestamp
from runtime.traces.calls import CallGatherer, CallRecord
from runtime.traces.tool_calls import ToolCallRecord
from runtime.wire import as_text

SUMMARY_LENGTH = 300
GAVE_THE_ANSWER = "Gave the answer."
_KINDS = {"model": "llm", "code": "code", "tool": "mcp_tool", "ask": "code"}
_NOT_CHOICES = {"knobs", "dry_run", "model", "model_given", "providers"}
_CLOCK_INPUTS = ("systemTime", "localTime", "timezone")


@dataclass(frozen=True, slots=True, kw_only=True)
class RunMetadata:
    """The facts in a run trace that the event log does not record."""

    trigger: str
    user: str | None
    started_at: datetime
    eur_per_usd: Decimal
    task_queue: str | None = None
    worker: str | None = None


def source_path(ladder_id: str) -> PurePosixPath | None:
    """A ladder that was run from a file has the id `file:` and its absolute path."""
    return PurePosixPath(ladder_id.removeprefix("file:")) if ladder_id.startswith("file:") else None


def run_trace(events: Iterable[ev.Event], metadata: RunMetadata) -> dict[str, Any]:
    """The calls that a fork inherited are in its parent's trace, and not in its own."""
    state, gatherer = RunState(""), CallGatherer()
    lineage: dict[str, Any] = {}
    best_step = None
    for event in events:
        apply(state, event)
        gatherer.add(event)
        match data := event.data:
            case ev.PipelineStart() if event.seq == 1:
                inputs = data.inputs
            case ev.Forked():
                lineage = {"forkedFrom": data.parent_run_id, "inheritedCalls": data.inherited_calls}
            case ev.RunError(output_step_id=str()):
                best_step = data.output_step_id
    ending, program = state.ending, state.top.program
    assert ending is not None
    calls = [call for call in gatherer.calls if not call.inherited]
    answering = _answering_call(calls, state, best_step)
    path = source_path(program.id)
    activities = [each for call in calls for each in _activities(call, metadata, gave_answer=call is answering)]
    activities.sort(key=lambda activity: activity["started_at"])
    return {
        "run_id": state.run_id,
        "workflow_id": program.id,
        "workflow_content_hash": hashlib.sha256(program.source.encode()).hexdigest()[:16],
        "status": "completed" if ending.status == "completed" else "failed",
        "trigger": metadata.trigger,
        "dry_run": state.options.dry_run,
        "requesting_identity": metadata.user,
        **_span(metadata.started_at, event.time),
        "source": path and {"path": str(path)},
        "params": _params(state, inputs) | lineage,
        "activities": [{"activity_id": f"activity-{number:03}"} | each for number, each in enumerate(activities, 1)],
        "cost": _cost(calls, metadata.eur_per_usd),
        "error": ending.error,
    }


def _params(state: RunState, inputs: dict[str, str]) -> dict[str, Any]:
    others = {key: text for key, text in inputs.items() if key not in ("context", *_CLOCK_INPUTS)}
    choices = state.options.model_dump(mode="json", exclude_defaults=True, exclude=_NOT_CHOICES)
    return {
        "input": inputs["context"],
        "knobs": state.top.knobs,
        "model": main_model(state.top.ladder, state.options),
        **choices,
        **({"inputs": others} if others else {}),
    }


def _span(start: datetime, end: datetime) -> dict[str, Any]:
    started_at, ended_at = timestamp(start), timestamp(max(start, end))
    length = datetime.fromisoformat(ended_at) - datetime.fromisoformat(started_at)
    return {"started_at": started_at, "ended_at": ended_at, "duration_ms": round(length.total_seconds() * 1000)}


def _answering_call(calls: list[CallRecord], state: RunState, best_step: str | None) -> CallRecord | None:
    """`best_step` is where a run that hit a ceiling took its best output from."""
    answer = state.ending and state.ending.output
    matching = [call for call in calls if call.survives and not call.superseded and call.output == answer]
    exits = {(program.id, best_step or program.ladder.exit) for program in state.programs.values()}
    return next((call for call in reversed(matching) if (call.ladder_id, call.step_id) in exits), None)


def _activities(call: CallRecord, metadata: RunMetadata, *, gave_answer: bool) -> Iterator[dict[str, Any]]:
    """A node's own, and one for each tool call that it started. A tool step's node is its tool call."""
    node = _activity(call, metadata, gave_answer=gave_answer)
    started = [_tool_activity(node, each, each.started_at) for each in call.tool_calls if each.started_at]
    if call.kind == "tool" and started:
        tool = started[0]
        notes = " ".join(filter(None, (node["notes"], tool["notes"]))) or None
        yield tool | {"output": node["output"], "output_summary": node["output_summary"], "notes": notes}
    else:
        yield node
        yield from started


def _tool_activity(node: dict[str, Any], call: ToolCallRecord, started_at: datetime) -> dict[str, Any]:
    text = call.output or ""
    error = "The run ended before this call had a result." if call.output is None else _shortened(text)
    notes = (
        call.by and f"Was {'rejected' if call.status == 'failed' else 'answered'} by {call.by}.",
        call.not_run and not call.by and "Was not run.",
        call.reused and "Reused a recorded result.",
    )
    return node | {
        "kind": "code" if call.is_local else "mcp_tool",
        "status": "completed" if call.status == "completed" else "failed",
        **_span(started_at, call.ended_at or started_at),
        "attempts": call.attempts,
        "route": call.tool,
        "input_summary": {"tool": call.tool, "arguments": _shortened(as_text(call.arguments))},
        "output_summary": {"text": _shortened(text)},
        "output": node["output"] | {"text": text, "turn": call.turn, "call_id": call.call_id},
        "cost_eur": 0.0,
        "tokens": None,
        "error": None if call.status == "completed" else error,
        "notes": " ".join(note for note in notes if isinstance(note, str)) or None,
    }


def _activity(call: CallRecord, metadata: RunMetadata, *, gave_answer: bool) -> dict[str, Any]:
    cost = call.cost_usd
    return {
        "step_name": call.step_id,
        "kind": _KINDS[call.kind],
        "status": "completed" if call.status == "completed" else "failed",
        **_span(call.started_at, call.ended_at or call.started_at),
        "attempts": call.attempts - len({each.turn for each in call.tool_calls if each.turn < call.turns}),
        "route": f"{call.provider}:{call.model}" if call.kind == "model" else None,
        "task_queue": metadata.task_queue,
        "worker_identity": metadata.worker,
        "input_summary": {"prompt": _shortened(call.prompt)},
        "output_summary": {"text": _shortened(call.output or "")},
        "output": {
            "text": call.output or "",
            "node": call.node_number,
            "loop": call.loop_index,
            "visit": call.visit,
            "depth": call.depth,
            "heading": call.heading,
            "node_heading": call.node_heading,
        },
        "cost_eur": None if cost is None else float(cost * metadata.eur_per_usd),
        "tokens": {"input_tokens": call.usage.prompt_tokens, "output_tokens": call.usage.completion_tokens},
        "error": call.error,
        "notes": _notes(call, gave_answer=gave_answer),
    }


def _shortened(text: str) -> str:
    """Keep the start and the end, since a prompt's instruction comes last."""
    half = SUMMARY_LENGTH // 2
    return text if len(text) <= SUMMARY_LENGTH else f"{text[:half]}…{text[1 - half :]}"


def _notes(call: CallRecord, *, gave_answer: bool) -> str | None:
    notes = (
        gave_answer and GAVE_THE_ANSWER,
        call.pruned and f"Was pruned: {(call.pruned_reason or '').rstrip('.')}.",
        _verdict(call),
        call.edited and f"Was edited by hand: {', '.join(call.edited)}.",
        call.estimated and "Its usage is estimated.",
        call.reused and "Reused a recorded reply.",
        call.superseded and "The answer of its recursion took its place.",
        call.finish_reason == "length" and "Stopped at the output limit.",
    )
    return " ".join(note for note in notes if isinstance(note, str)) or None


def _verdict(call: CallRecord) -> str | None:
    if (answer := call.answer) is None:
        return "Was rejected by a person." if call.rejected else None
    if answer.timed_out:
        return "Got no answer in time."
    said = f"{'rejected' if answer.reject else 'answered'} by {answer.by or 'a person'}"
    return f"Repeats a question that was {said}." if answer.reused else f"Was {said}."


def _cost(calls: list[CallRecord], eur_per_usd: Decimal) -> dict[str, Any]:
    """The totals are of the priced calls. The format needs a number in `total_eur`; ours may be null for unknown."""
    unpriced = sum(call.unpriced for call in calls)
    dollars = sum((call.cost_usd or 0 for call in calls), Decimal(0))
    known = dollars or not unpriced
    return {
        "total_eur": float(dollars * eur_per_usd),
        "input_tokens": sum(call.usage.prompt_tokens for call in calls),
        "output_tokens": sum(call.usage.completion_tokens for call in calls),
        "total_usd": float(dollars) if known else None,
        "eur_per_usd": float(eur_per_usd),
        **({"unpriced_calls": unpriced} if unpriced else {}),
    }
