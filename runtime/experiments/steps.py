"""One step of a run as a ladder of its own, with the very fields that one of its nodes had."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from runtime import events as ev
from runtime.engine.calls.settings import settings_of
from runtime.engine.starting import RefusedError
from runtime.engine.state import Node, RunState, Visit
from runtime.engine.state.fold import apply
from runtime.engine.steps.prompts import Fields, Prompt, Prompts
from runtime.experiments.operands import Case
from runtime.ladder import InvalidLadder, Step
from runtime.ladder.settings import ModelSettings
from runtime.wire import Wire, as_json

INPUT_COLUMN = "playground.input"
_OF_THE_CALL = {"id", "name", "examples", "history", "output", "tools", "max_rounds", "confirm"}
_TOOL_KEYS = {"slate_read", "slate_edit", "code_execution", "files"}

Fit = Callable[[int, ev.NodeStart], bool | None]
"""Given a call and the seq of its step's start: True if it is the one, False if it would do, and None if not."""


class StepSettings(ModelSettings):
    """What a column may change."""

    system_prompt: str | None = None

    def under(self, changes: Self) -> Self:
        return self.model_copy(update={name: getattr(changes, name) for name in changes.model_fields_set})


class StepInput(Wire):
    """All that a node's prompts are built from, besides its step. It is one case of a playground's dataset."""

    fields: Fields
    history: tuple[ev.Message, ...]
    slates: list[ev.SlateFile]
    """For a step with slate tools."""

    @classmethod
    def in_case(cls, case: Case) -> Self:
        return cls.model_validate(case[INPUT_COLUMN])


class StepAlone(Wire):
    """The step without what comes before or after its calls. Its gate becomes a scorer."""

    ladder_id: str
    version: int | None
    step: Step
    is_dynamic: bool
    settings: StepSettings
    surroundings: dict[str, Any]
    """The keys of its ladder that still apply."""

    def program(self, settings: StepSettings) -> ev.Program:
        own = self.step.model_dump(mode="json", include=_OF_THE_CALL | _TOOL_KEYS, exclude_none=True)
        step = own | settings.model_dump(mode="json", exclude_none=True) | {"timeline": "circle"}
        try:
            return ev.Program.read(as_json(self.surroundings | {"exit": self.step.id, "steps": [step]}), self.ladder_id)
        except InvalidLadder as invalid:
            raise RefusedError(
                " ".join(each.message for each in invalid.problems if each.severity == "error")
            ) from None

    @property
    def gate_as_scorer(self) -> dict[str, Any] | None:
        return self.step.gate.condition.model_dump(mode="json") if self.step.gate else None


@dataclass(slots=True)
class FoundNode:
    at: int
    """The seq of its step's start."""
    alone: StepAlone
    input: StepInput
    visit: Visit
    node: Node
    """As it was when the log ended."""
    verdicts: list[ev.NodeVerdict] = field(default_factory=list)


def node_at(events: Iterable[ev.Event], at: int, number: int) -> FoundNode:
    """The node of the step that started at that seq."""
    if found := _find(events, lambda start, call: (start == at and call.node_number == number) or None):
        return found
    raise RefusedError(
        f"Node {number} of a step that started at event {at} has not called a model. Choose a node that has."
    )


def node_like(events: Iterable[ev.Event], step_id: str, loop: int, visit: int, number: int) -> FoundNode | None:
    """In another run, the node in the same place, or else the first of that step."""
    wanted = (loop, visit, number)
    return _find(
        events,
        lambda _start, call: (
            (call.loop_index, call.visit, call.node_number) == wanted if call.step_id == step_id else None
        ),
    )


def _find(events: Iterable[ev.Event], fits: Fit) -> FoundNode | None:
    state, starts = RunState(""), dict[tuple[str, str], int]()
    found, is_exact = None, False
    for event in events:
        match data := event.data:
            case ev.StepStart():
                starts[event.instance_id, data.step_id] = event.seq
            case ev.NodeStart(kind="model", turn=1, attempt=1) if not is_exact:
                fit = fits(start := starts[event.instance_id, data.step_id], data)
                if fit or (fit is not None and found is None):
                    found, is_exact = _capture(state, start, data), bool(fit)
            case ev.GateEvaluated() if found and state.instance.visit_of(data.step_id) is found.visit:
                found.verdicts += (each for each in data.verdicts if each.node_number == found.node.number)
        apply(state, event)
    return found


def _capture(state: RunState, at: int, call: ev.NodeStart) -> FoundNode:
    """The engine's own code reads the fields, in the state that it was in when it made the call."""
    visit, program = state.instance.visit_of(call.step_id), state.instance.program
    step, prompt = visit.step, Prompts(state, visit).of(call.node_number)
    assert isinstance(prompt, Prompt)
    uses_slates = bool(step.slate_read or step.slate_edit)
    kept = {"name", "allowed_targets", "execution_budget", *(["slates"] if uses_slates else [])}
    alone = StepAlone(
        ladder_id=program.id,
        version=program.version,
        step=step,
        is_dynamic=program.ladder.steps_by_id[step.id].dynamic,
        settings=StepSettings(**dict(settings_of(state, step)), system_prompt=state.instruction(step)),
        surroundings=program.ladder.model_dump(mode="json", include=kept, exclude_none=True),
    )
    given = StepInput(
        fields=[(name, _as_text(values)) for name, values in prompt.values],
        history=state.earlier_turns if step.history else (),
        slates=state.files if uses_slates else [],
    )
    return FoundNode(at, alone, given, visit, visit.nodes[call.node_number])


def _as_text(values: ev.Value | list[ev.Value]) -> ev.Value | list[ev.Value]:
    """Without its origins, which are in another run."""
    return ev.Value(text=values.text) if isinstance(values, ev.Value) else [ev.Value(text=v.text) for v in values]
