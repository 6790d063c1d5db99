"""The engine's fold, the call records and the browser's fold say the same of every log, after every event."""

import asyncio
import json
import os
import subprocess
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from hypothesis import HealthCheck, given, settings

from runtime import events as ev
from runtime.engine.state import RunState
from runtime.engine.state.fold import apply
from runtime.events.envelope import timestamp
from runtime.traces.calls import CallGatherer
from studio.runs.working_time import WorkClock
from tests.folds.ask_logs import ask_logs
from tests.folds.logs import NESTED, data_logs, logs_of, troubled_logs
from tests.folds.tool_logs import tool_logs
from tests.support.ladders import programs

START = datetime(2026, 1, 1, tzinfo=UTC)
LADDERS = int(os.environ.get("FOLD_LADDERS", "15"))
"""Raise it for a longer search."""


def tool_summary(node):
    uses = [
        [use.asked.call_id, use.arguments, use.started.attempt if use.started else 0, use.result and use.result.output]
        for use in node.tool_uses
    ]
    return {"uses": uses, "workspace": {path: data.decode() for path, data in node.workspace.items()}}


def node_summary(node, visit):
    never_ran = node.status == "skipped" or (node.status in ("waiting", "asking") and visit.complete)
    status = "not run" if never_ran else node.status
    if status == "done":
        return [node.number, status, [node.output, node.ending, node.rejected], node.survives, None]
    return [node.number, status, None, node.survives, tool_summary(node)]


def visit_summary(visit):
    return {"visit": visit.number, "nodes": [node_summary(node, visit) for node in visit.nodes.values()]}


def instance_summary(instance):
    results = {step: visit for (loop, step), visit in instance.results.items() if loop == instance.loop}
    return {
        "id": instance.id,
        "ladderId": instance.program.id,
        "version": instance.program.version,
        "knobs": instance.knobs,
        "maxLoops": instance.max_loops,
        "results": {step: visit_summary(visit) for step, visit in results.items()},
    }


def call_summary(call):
    return {
        "seq": call.seq,
        "ladderId": call.ladder_id,
        "turns": call.turns,
        "attempts": call.attempts,
        "retried": call.attempts > call.turns,
        "reply": call.model_output,
        "inherited": call.inherited,
        "tokens": call.usage.total_tokens,
    }


def summary(state, calls):
    """What `summary` in folds.test.js must find too."""
    instance, spend, pause = state.instance, state.spend, state.pause
    return {
        "stack": [instance_summary(each) for each in state.stack],
        "open": {visit.step.id: visit_summary(visit) for visit in instance.open.members} if instance.open else {},
        "files": {"/".join(file.path): [file.content, file.metatags] for file in state.files},
        "instructions": {step.id: state.instruction(step) for step in instance.ladder.steps},
        "ceilings": state.ceilings.model_dump(mode="json"),
        "pause": pause and [pause.step_id, pause.reason, instance.open is not None],
        "status": state.ending and state.ending.status,
        "warnings": state.warnings,
        "failedCalls": state.failed_calls,
        "hops": state.hops,
        "toolCalls": state.tool_calls,
        "requests": sorted(request.request_id for request in state.requests),
        "calls": state.calls,
        "spend": [round(spend.priced * 10**6), spend.usage.total_tokens, spend.unpriced, spend.estimated],
        "latestCalls": [call_summary(call) for call in calls[-3:]],
    }


def case(events):
    state, gatherer, expected = RunState(""), CallGatherer(prompts=False), []
    clock = WorkClock()
    # These logs are written within a few milliseconds, so each event is given a time of its own.
    events = [replace(event, at=timestamp(START + timedelta(milliseconds=event.seq**2))) for event in events]
    for event in events:
        clock.add(event)
        apply(state, event)
        gatherer.add(event)
        expected.append(summary(state, gatherer.calls) | {"workingMs": clock.milliseconds})
    return {"events": [json.loads(event.to_json()) for event in events], "expected": expected}


def test_the_folds_agree(tmp_path):
    logs = []

    @settings(max_examples=LADDERS, suppress_health_check=list(HealthCheck))
    @given(programs())
    def generate(program):
        logs.extend(asyncio.run(logs_of(program, Random(len(logs)))))

    generate()
    for seed in range(5):
        logs.extend(asyncio.run(logs_of(NESTED, Random(seed))))
    logs.extend(asyncio.run(troubled_logs()))
    logs.extend(asyncio.run(data_logs()))
    for seed in range(6):
        logs.extend(asyncio.run(tool_logs(Random(seed))))
    for seed in range(3):
        logs.extend(asyncio.run(ask_logs(Random(seed))))
    seen = {event.type for log in logs for event in log}
    assert {"turn_complete", "edit_applied", "cursor_moved", "run_changed", "attempt_ended", *ev.LIFECYCLE} <= seen
    assert {"tool_result", "tool_results_inherited", "request_answered", "approvals_withdrawn"} <= seen
    reasons = {event.data.reason for log in logs for event in log if event.type == "request_opened"}
    assert reasons == {"confirm", "breakpoint", "new_in_fork", "outcome_unknown", None}

    cases = tmp_path / "cases.jsonl"
    cases.write_text("\n".join(json.dumps(case(log)) for log in logs))
    node = subprocess.run(
        ["node", "--test", Path(__file__).with_name("folds.test.js")],
        env=os.environ | {"FOLD_CASES": str(cases)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert node.returncode == 0, node.stdout + node.stderr
