"""Builds an event log from a run trace, so that code which displays or reduces a log works for imported runs too.

Each activity is a node. Those that overlap in time form one stage: a step, or a group if they have several names.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from runtime import events as ev
from runtime.events.envelope import timestamp
from runtime.ladder import Ceilings, Ladder, Step
from runtime.providers.port import Usage
from runtime.traces.run_trace.reading import Activity, Cost, RunTrace, display_text

_Timed = tuple[datetime, ev.Payload]


@dataclass(slots=True)
class _Stage:
    start: datetime
    end: datetime
    members: dict[str, list[Activity]] = field(default_factory=dict)


def log_of(trace: RunTrace, run_id: str) -> list[ev.Event]:
    stages = _stages(trace.activities)
    steps = _steps(stages)
    timed: list[_Timed] = [(trace.started_at, data) for data in _start_events(trace, list(steps.values()))]
    visits: Counter[str] = Counter()
    for stage in stages:
        step = steps[tuple(stage.members)]
        visits[step.id] += 1
        timed += _stage_events(stage, step, visits[step.id])
    timed += [(trace.end, data) for data in _end_events(trace)]

    events, clock = [], trace.started_at
    for seq, (at, data) in enumerate(timed, 1):
        clock = max(clock, at)  # Workers' clocks differ, and a log's never runs backwards.
        events.append(ev.Event(seq, run_id, run_id, timestamp(clock), data))
    return events


def _stages(activities: list[Activity]) -> list[_Stage]:
    stages: list[_Stage] = []
    previous = None
    for activity in sorted(activities, key=lambda each: each.started_at):
        visit = _visit_of(activity)
        if not stages or (activity.started_at >= stages[-1].end and (visit is None or visit != previous)):
            stages.append(_Stage(activity.started_at, activity.end))
        stage, previous = stages[-1], visit
        stage.end = max(stage.end, activity.end)
        stage.members.setdefault(activity.step_name, []).append(activity)
    return stages


def _visit_of(activity: Activity) -> tuple[Any, ...] | None:
    """Our own traces say which calls were nodes of one step, even when they ran in turn."""
    match activity.output:
        case {"node": _, "loop": loop, "visit": visit, "depth": depth}:
            return activity.step_name, loop, visit, depth
    return None


def _steps(stages: list[_Stage]) -> dict[tuple[str, ...], Step]:
    """Keyed by the step names in a stage. A stage with the same names is another visit to the same step."""
    taken: set[str] = set()

    def step(name: str, **more: Any) -> Step:
        id = name
        while id in taken:
            id = f"{id}~{len(taken)}"
        taken.add(id)
        return Step(id=id, name=name, timeline="circle", **more)

    return {
        names: step(names[0]) if len(names) == 1 else step("At once", type="group", steps=list(map(step, names)))
        for names in dict.fromkeys(tuple(stage.members) for stage in stages)
    }


def _start_events(trace: RunTrace, steps: list[Step]) -> list[ev.Payload]:
    steps = steps or [Step(id="nothing", name="No activities", timeline="circle")]
    ladder = Ladder(name=trace.workflow_id, exit=steps[-1].id, steps=steps)
    start = ev.PipelineStart(
        max_loops=1,
        ceilings=Ceilings(),
        ladder_id=trace.workflow_id,
        depth=0,
        knobs={},
        inputs={"context": trace.input, "systemTime": timestamp(trace.started_at)},
        program=ev.Program(id=trace.workflow_id, source="", ladder=ladder),
        options=ev.NamedOptions(dry_run=bool(trace.dry_run)),
    )
    imported = ev.TraceImported(requested_by=trace.requesting_identity, source=trace.source_description)
    return [start, imported, ev.LoopStart(loop_index=0)]


def _end_events(trace: RunTrace) -> list[ev.Payload]:
    usage = (trace.cost or Cost()).usage
    ending = ev.PipelineComplete(
        status=trace.status, output=trace.answer, usage=usage, cost_usd=None, error=trace.error
    )
    if trace.status == "completed":
        return [ev.LoopComplete(loop_index=0), ending]
    return [ev.RunError(message=trace.error or "The trace does not say why the run failed.", code="failed"), ending]


def _stage_events(stage: _Stage, step: Step, visit: int) -> list[_Timed]:
    def place(each: Step) -> dict[str, Any]:
        return {"loop_index": 0, "step_id": each.id, "group_id": None if each is step else step.id, "visit": visit}

    members = [(member, stage.members[member.name]) for member in step.steps or [step]]
    opening: list[ev.Payload] = [
        ev.StepStart(**place(each), name=each.name, step_type=each.type, timeline="circle")
        for each in (step, *step.steps)
    ]
    calls: list[_Timed] = []
    for member, activities in members:
        opening.append(ev.NodesPlanned(**place(member), node_numbers=list(range(1, len(activities) + 1))))
        for number, activity in enumerate(activities, 1):
            node = place(member) | {"node_number": number}
            opening.append(_details(activity, node))
            calls += _call_events(activity, node)
    closing: list[ev.Payload] = [ev.CallsEnded(**place(member)) for member, _ in members]
    closing += [ev.StepComplete(**place(each), action="continue") for each in (*step.steps, step)]
    return [
        *((stage.start, data) for data in opening),
        *sorted(calls, key=lambda timed: timed[0]),
        *((stage.end, data) for data in closing),
    ]


def _details(activity: Activity, node: dict[str, Any]) -> ev.ActivityImported:
    summary = activity.summary and f"Output summary: {activity.summary}"
    return ev.ActivityImported(
        **node,
        **activity.model_dump(include={"activity_id", "kind", "attempts", "route", "task_queue"}),
        notes="\n".join(filter(None, (activity.notes, summary))) or None,
        worker=activity.worker_identity,
        cost_eur=None if activity.cost_eur is None else float(activity.cost_eur),
    )


def _call_events(activity: Activity, node: dict[str, Any]) -> list[_Timed]:
    start, end = activity.started_at, activity.end
    if activity.status == "skipped":
        return [(start, ev.NodeSkipped(**node, reason=activity.error or "The trace marks it as skipped."))]
    provider, colon, model = (activity.route or "").partition(":")
    route = {"provider": provider, "model": model} if colon else {"provider": activity.kind, "model": provider}
    messages = [ev.Message(content=display_text(activity.input_summary))]
    started = ev.NodeStart(**node, **route, attempt=1, max_tokens=0, worst_case_usd=None, messages=messages, fields=[])
    usage = activity.tokens.usage if activity.tokens else Usage()
    billing = node | route | {"attempts": 1, "usage": usage, "cost_usd": None}
    if activity.status == "failed":
        reason = activity.error or "The trace does not say why."
        ended = ev.AttemptEnded(**billing, message=reason, cause="provider")
        return [(start, started), (end, ended), (end, ev.NodeFailed(**node, message=reason))]
    length = round((end - start).total_seconds() * 1000)
    done = ev.NodeComplete(
        **billing, output=activity.text, finish_reason="stop", duration_ms=length, first_token_ms=None
    )
    return [(start, started), (end, done)]
