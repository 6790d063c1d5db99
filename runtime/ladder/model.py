"""A ladder as the engine sees it: every shorthand of the language already expanded.

Its JSON dump is stored in every run's log, so old dumps must always load: add keys with defaults, never rename one.
"""

from functools import cached_property
from typing import Literal

from pydantic import Field

from runtime.ladder.gates import JumpAction
from runtime.ladder.knobs import Knob
from runtime.ladder.limits import Ceilings
from runtime.ladder.matching import JsonSchema
from runtime.ladder.part import Name, Part
from runtime.ladder.settings import ModelSettings
from runtime.ladder.slates import Folder, Slate
from runtime.ladder.steps import Step
from runtime.ladder.tools import PYTHON
from runtime.wire import omitted_when


class AllowedTargets(Part):
    strategy: Literal["universal", "constrained"] = Field(
        "universal", description="universal allows any model; constrained only those listed."
    )
    providers: list[Name] = Field(["*"], min_length=1, description='The providers allowed, or "*" alone for all.')
    models: list[Name] = Field(["*"], min_length=1, description='The models allowed, or "*" alone for all.')

    def allows(self, provider: str, model: str) -> bool:
        return self.strategy == "universal" or all(
            allowed == ["*"] or name in allowed for name, allowed in ((provider, self.providers), (model, self.models))
        )


class Trace(Part):
    mode: Literal["reasoning", "inline", "off"] = Field(
        "reasoning",
        description="Where an OpenAI client gets the trace: as reasoning, inside the answer, or not at all.",
    )


class Ladder(Part):
    """A program of model calls."""

    name: Name = Field(description="The ladder's title.")
    exit: Name = Field(description="The id of the step whose output is the answer.")
    steps: list[Step] = Field(min_length=1, description="The steps, in the order they run.")
    description: str | None = Field(None, description="What the ladder is for.")
    id: str | None = Field(None, description="Free text, kept with the ladder.")
    allowed_targets: AllowedTargets = Field(AllowedTargets(), description="The models this ladder may run on.")
    defaults: ModelSettings = omitted_when(ModelSettings(), description="Model settings for steps that give none.")
    inputs: dict[str, JsonSchema] | None = omitted_when(
        None, description="The inputs that a run takes, each with a JSON Schema. One with no default is required."
    )
    knobs: dict[str, Knob] = Field({}, description="Numbers that a caller may set, by key.")
    slates: list[Slate] = Field([], description="Memory that outlives a run.")
    execution_budget: Ceilings = Field(default_factory=Ceilings, description="The ceilings of a run.")
    trace: Trace = Field(Trace(), description="How the steps in the timeline reach an OpenAI client.")

    @cached_property
    def steps_by_id(self) -> dict[str, Step]:
        """Every step, group children included."""
        return {step.id: step for top in self.steps for step in (top, *top.steps)}

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each step's index in `steps`; a group's child has its group's."""
        return {step.id: index for index, top in enumerate(self.steps) for step in (top, *top.steps)}

    @cached_property
    def mcp_tools(self) -> list[str]:
        """The names and patterns of the MCP tools that its steps use."""
        return sorted({name for step in self.steps_by_id.values() for name in step.mcp_tools})

    @cached_property
    def shell_steps(self) -> list[Step]:
        """Those that run bash or node."""
        steps = self.steps_by_id.values()
        return [step for step in steps if step.code_execution and step.code_execution.runtime != PYTHON]

    @cached_property
    def ask_steps(self) -> list[Step]:
        return [step for step in self.steps_by_id.values() if step.type == "ask"]

    @cached_property
    def handoff_targets(self) -> list[str]:
        """As its jumps name them."""
        actions = (action for step in self.steps_by_id.values() for action in step.actions)
        return sorted({each.jump.ladder_id for each in actions if isinstance(each, JumpAction) and each.jump.ladder_id})

    def group_of(self, step_id: str) -> Step | None:
        top = self.steps[self.positions[step_id]] if step_id in self.positions else None
        return top if top and top.id != step_id else None

    @property
    def reads_context(self) -> bool:
        """Whether the caller's message can reach a prompt."""
        return bool(self.handoff_targets) or any(
            step.dynamic or step.history or any(key in ("context", "conversation") for _, _, key in step.inputs_read)
            for step in self.steps_by_id.values()
        )

    def instruction(self, step_id: str) -> str | None:
        return step.system_prompt if (step := self.steps_by_id.get(step_id)) else None

    def folder(self, slate: str, folder: str) -> Folder | None:
        folders = (each for declared in self.slates if declared.title == slate for each in declared.folders)
        return next((each for each in folders if each.name == folder), None)
