"""Two runs side by side: their calls paired by instance, loop, step, visit and node, and what differs in each pair."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import JsonValue

from runtime import events as ev
from runtime.engine.calls.settings import settings_of
from runtime.engine.state import RunState
from runtime.engine.state.fold import apply
from runtime.traces.calls import CallGatherer, CallRecord
from runtime.traces.cost import Cost, cost_of
from runtime.wire import Wire, as_text

K = TypeVar("K")
Difference = Literal[
    "presence",
    "model",
    "settings",
    "code",
    "prompt",
    "fields",
    "tools",
    "arguments",
    "results",
    "status",
    "output",
    "verdict",
]
StepState = Literal["inherited", "same", "different", "onlyRun", "onlyOther"]


class StepKey(NamedTuple):
    instance: int
    """0 for the top instance, else the number in the child's id."""
    loop_index: int
    step_id: str
    visit: int


class ComparedEdit(Wire):
    """A manual change to a paused run. The API returns it as it is."""

    kind: Literal["slate", "output", "verdict", "prompt", "resume"]
    target: str
    instance: int
    loop_index: int
    before: str
    after: str
    by: str | None


class StepSetup(NamedTuple):
    """As the ladder and the caller set it. What is sent also varies with the provider and the budget that is left."""

    settings: dict[str, JsonValue]
    code: str | None


class Setting(NamedTuple):
    name: str
    run: JsonValue
    other: JsonValue


class StepTotal(NamedTuple):
    seq: int
    """The sequence number of the step's `step_start` event."""
    cost: Cost
    duration_ms: int
    inherited: bool
    """The cost and time are the parent's."""


@dataclass
class Side:
    """What a comparison needs of one run's log."""

    input: str = ""
    source: str = ""
    settings: dict[str, JsonValue] = field(default_factory=dict)
    answer: str | None = None
    edits: list[ComparedEdit] = field(default_factory=list)
    steps: dict[StepKey, dict[int, CallRecord]] = field(default_factory=dict)
    step_starts: dict[StepKey, int] = field(default_factory=dict)
    setups: dict[StepKey, StepSetup] = field(default_factory=dict)

    def total(self, place: StepKey) -> StepTotal | None:
        if not (calls := list(self.steps.get(place, {}).values())):
            return None
        cost = Cost.total(map(cost_of, calls))
        return StepTotal(self.step_starts[place], cost, _time_spent(calls), calls[0].inherited)

    @property
    def inherited_calls(self) -> int:
        calls = (call for nodes in self.steps.values() for call in nodes.values())
        return sum(cost_of(call).calls for call in calls if call.inherited)


@dataclass(frozen=True)
class CallPair:
    node_number: int
    run: CallRecord | None
    other: CallRecord | None
    settings: list[Setting]
    """Those of its step that differ."""
    code_differs: bool

    @cached_property
    def differences(self) -> list[Difference]:
        run, other = self.run, self.other
        if not run or not other:
            return ["presence"]
        same_tool = [(a, b) for a, b in zip(run.tool_calls, other.tool_calls, strict=False) if a.tool == b.tool]
        differs: dict[Difference, bool] = {
            "model": (run.provider, run.model) != (other.provider, other.model),
            "settings": bool(self.settings),
            "code": self.code_differs,
            "fields" if run.kind == other.kind != "model" else "prompt": (
                run.prompt_pieces != other.prompt_pieces and run.prompt != other.prompt
            ),
            "tools": [(a.turn, a.tool) for a in run.tool_calls] != [(b.turn, b.tool) for b in other.tool_calls],
            "arguments": any(a.arguments != b.arguments for a, b in same_tool),
            "results": any((a.status, a.output) != (b.status, b.output) for a, b in same_tool),
            "status": run.status != other.status,
            "output": run.output != other.output,
            "verdict": (run.pruned, run.rejected) != (other.pruned, other.rejected),
        }
        return [name for name, differs in differs.items() if differs]

    @property
    def tool_calls_differ(self) -> bool:
        return not {"tools", "arguments", "results"}.isdisjoint(self.differences)


@dataclass(frozen=True)
class StepPair:
    place: StepKey
    nodes: list[CallPair]
    run: StepTotal | None
    other: StepTotal | None

    @property
    def name(self) -> str:
        return next(call.step_name for call in (self.nodes[0].run, self.nodes[0].other) if call)

    @property
    def settings(self) -> list[Setting]:
        return self.nodes[0].settings

    @property
    def differing(self) -> list[CallPair]:
        """Empty for a step that only one run has."""
        return [pair for pair in self.nodes if pair.differences] if self.run and self.other else []

    @cached_property
    def state(self) -> StepState:
        if not self.other:
            return "onlyRun"
        if not self.run:
            return "onlyOther"
        if self.differing:
            return "different"
        return "inherited" if self.run.inherited or self.other.inherited else "same"


@dataclass(frozen=True)
class Comparison:
    run: Side
    other: Side
    settings: list[Setting]
    """Only the settings that differ."""
    steps: list[StepPair]

    @cached_property
    def first_difference(self) -> int | None:
        """An index into `steps`."""
        return next((index for index, step in enumerate(self.steps) if step.state not in ("same", "inherited")), None)


def compare(run_events: Iterable[ev.Event], other_events: Iterable[ev.Event]) -> Comparison:
    """Each log is read once, and its tokens may be left out."""
    run, other = _read(run_events), _read(other_events)
    steps = [_pair(place, run, other) for place in _interleaved(run.steps, other.steps)]
    return Comparison(run, other, _differing(run.settings, other.settings), steps)


def _differing(run: Mapping[str, JsonValue], other: Mapping[str, JsonValue]) -> list[Setting]:
    chosen, other_chosen = dict(_flattened(run)), dict(_flattened(other))
    settings = (Setting(name, chosen.get(name), other_chosen.get(name)) for name in chosen | other_chosen)
    return [setting for setting in settings if setting.run != setting.other]


def _pair(place: StepKey, run: Side, other: Side) -> StepPair:
    calls, other_calls = run.steps.get(place, {}), other.steps.get(place, {})
    setup, other_setup = run.setups.get(place), other.setups.get(place)
    settings, code_differs = [], False
    if setup and other_setup:
        settings, code_differs = _differing(setup.settings, other_setup.settings), setup.code != other_setup.code
    nodes = [
        CallPair(number, calls.get(number), other_calls.get(number), settings, code_differs)
        for number in sorted({*calls, *other_calls})
    ]
    return StepPair(place, nodes, run.total(place), other.total(place))


def _interleaved(run: Mapping[K, object], other: Mapping[K, object]) -> Iterator[K]:
    """The run's keys in order, with those that only the other has placed after the shared key that they follow."""
    following: dict[K | None, list[K]] = {}
    shared = None
    for key in other:
        if key in run:
            shared = key
        else:
            following.setdefault(shared, []).append(key)
    yield from following.get(None, ())
    for key in run:
        yield key
        yield from following.get(key, ())


def _time_spent(calls: Iterable[CallRecord]) -> int:
    """Calls that overlap count once."""
    spans = sorted((call.started_at.timestamp(), call.ended_at.timestamp()) for call in calls if call.ended_at)
    seconds = reached = 0.0
    for start, end in spans:
        seconds += max(0, end - max(start, reached))
        reached = max(reached, end)
    return round(seconds * 1000)


def _read(events: Iterable[ev.Event]) -> Side:
    side, gatherer, loops = Side(), CallGatherer(), {}
    state = RunState("")
    for event in events:
        gatherer.add(event)
        apply(state, event)
        instance = _instance_number(event.instance_id)
        match data := event.data:
            case ev.PipelineStart(options=ev.RunOptions()) | ev.RunChanged():
                _record_settings(side, data, state)
            case ev.LoopStart():
                loops[instance] = data.loop_index
            case ev.StepStart():
                place = StepKey(instance, data.loop_index, data.step_id, data.visit)
                side.step_starts[place], side.setups[place] = event.seq, _setup_of(state, data.step_id)
            case ev.EditApplied():
                side.edits.append(_compared_edit(data, instance))
            case ev.CursorMoved():
                side.edits.append(
                    ComparedEdit(
                        kind="resume",
                        target=data.step_id,
                        instance=instance,
                        loop_index=loops[instance],
                        before="",
                        after="",
                        by=None,
                    )
                )
            case ev.PipelineComplete() if event.ends_run:
                side.answer = data.output
    for call in gatherer.calls:
        place = StepKey(_instance_number(call.instance_id), call.loop_index, call.step_id, call.visit)
        side.steps.setdefault(place, {})[call.node_number] = call
    return side


def _setup_of(state: RunState, step_id: str) -> StepSetup:
    """The model and the message format are left out, since the calls show them."""
    step = state.instance.visit_of(step_id).step
    if step.type == "ask":
        return StepSetup(step.model_dump(mode="json", include={"question", "approve", "choices", "timeout"}), None)
    if not step.calls_model:
        return StepSetup({}, step.code)
    settings = settings_of(state, step).model_dump(mode="json", exclude={"model", "message_format"})
    return StepSetup(settings | step.model_dump(mode="json", include={"output", "tools", "max_rounds"}), None)


def _record_settings(side: Side, data: ev.PipelineStart | ev.RunChanged, state: RunState) -> None:
    if isinstance(data, ev.PipelineStart):
        side.input, side.settings["inputs"] = data.inputs["context"], _given_inputs(data.inputs)
    if data.program:
        side.source = data.program.source
        side.settings |= {"ladder": data.program.id, "version": data.program.version}
    resolved = data.model_dump(mode="json", include={"options", "knobs", "max_loops", "ceilings"})
    options = resolved.pop("options")
    del options["budget"]  # The resolved ceilings already reflect it.
    options.pop("providers", None)
    if not options.pop("modelGiven", True) and (default := state.top.ladder.defaults.model):
        options["model"] = state.options.in_full(default)
    side.settings |= options | resolved


def _instance_number(instance_id: str) -> int:
    return int(instance_id.partition(".")[2] or 0)


def _given_inputs(inputs: Mapping[str, str]) -> JsonValue:
    """The clock differs between any two runs. Where it matters, it shows in a prompt."""
    return {name: text for name, text in inputs.items() if name not in ("context", "systemTime", "localTime")}


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, JsonValue]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _compared_edit(data: ev.EditApplied, instance: int) -> ComparedEdit:
    before = "" if data.replaced is None else as_text(data.replaced)
    match edit := data.edit:
        case ev.SlateEdit():
            target = "/".join((edit.slate, edit.folder, edit.file)) + (f"#{edit.metatag}" if edit.metatag else "")
            after = as_text(edit.value if edit.metatag else edit.content)
        case ev.OutputEdit():
            target, after = f"{edit.step_id}#{edit.node_number}", edit.output
        case ev.VerdictEdit():
            target = f"{edit.step_id}#{edit.node_number}"
            before, after = ("survives" if survives else "pruned" for survives in (data.replaced, edit.survives))
        case ev.PromptEdit():
            target, after = edit.step_id, edit.system_prompt
    return ComparedEdit(
        kind=edit.kind,
        target=target,
        instance=instance,
        loop_index=data.loop_index,
        before=before,
        after=after,
        by=data.by,
    )
