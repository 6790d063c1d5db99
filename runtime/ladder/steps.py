"""A step: some calls with the same prompt, and what happens to their outputs."""

from typing import Annotated, Literal

from pydantic import Field

from runtime.ladder.fields import IngestField, PromptField, SlateReadField, TextField
from runtime.ladder.gates import Action, Gate, JumpAction, WriteAction
from runtime.ladder.part import Name, Part
from runtime.ladder.sources import Source
from runtime.ladder.writes import BaseWrite, SlateWrite


class KnobCount(Part):
    knob: Name


class OutputCount(Part):
    output_of: Name


class StepCount(Part):
    step_id: Name = Field(description="Run as many nodes as this step ran.")
    pruned: bool = Field(False, description="Run one node for each of its survivors, under the same numbers.")


NodeCount = Annotated[int, Field(ge=1)] | KnobCount | OutputCount | StepCount


class Recursion(Part):
    """Runs the ladder again with this step's output as its input."""

    max_depth: Annotated[int, Field(ge=0)] | KnobCount = Field(description="How deep to go: a number or a knob.")


class Checkpoint(Part):
    heading: str | None = Field(None, description="The title of the section that this step starts.")
    node_heading: str | None = Field(None, description="What to call each node, in front of its number.")


class Step(Part):
    """Model calls that share a prompt."""

    # Once a ladder has been read, `name` is filled in, clones are copied, and `continueIf` has become `gate`.
    id: Name = Field(description="How other steps refer to this one. Unique in the ladder.")
    name: str = Field(description="What the timeline calls the step. Defaults to its id.")
    type: Literal["normal", "sequential", "group"] = Field(
        "normal", description="normal runs its nodes at once, sequential one by one; a group runs its steps at once."
    )
    steps: list["Step"] = Field([], description="A group's steps: two or more.")
    nodes: NodeCount | None = Field(None, description="How many calls: a number, a knob, or a count from another step.")
    fields: list[PromptField] = Field([], description='The values that open the prompt, or "clone:STEP".')
    system_prompt: str | None = Field(None, description="The instruction that ends the prompt.")
    gate: Gate | None = Field(None, alias="if", description="Prunes the nodes whose output fails a condition.")
    then: Action | None = Field(None, description="What to do after a step that has no gate.")
    slate_write: SlateWrite | None = Field(None, description="Stores matching JSON from the output in a slate.")
    recursion: Recursion | None = Field(None, description="Runs the ladder again on this step's output.")
    dynamic: bool = Field(False, description="Take the prompt and more from JSON, at run time.")
    source: Source = Field("previous", alias="from", description="Where a dynamic step finds its JSON.")
    from_fallback: Source | None = Field(None, description="Where a dynamic step looks when `from` holds no JSON.")
    on_invalid: Action = Field("abort", description="What to do when a dynamic step's JSON is not a valid step.")
    timeline: Literal["circle", "init"] | None = Field(None, description="Show the step in the timeline and trace.")
    checkpoint: Checkpoint = Field(Checkpoint(), description="Headings for the timeline and trace.")

    @property
    def actions(self) -> list[Action]:
        """Every action that can follow this step."""
        usual = [self.gate.then, self.gate.otherwise] if self.gate else [self.then or "continue"]
        return [*usual, self.on_invalid] if self.dynamic else usual

    @property
    def writes(self) -> list[BaseWrite]:
        """Every slate write that this step can make."""
        writes: list[BaseWrite] = [action.write for action in self.actions if isinstance(action, WriteAction)]
        return [self.slate_write, *writes] if self.slate_write else writes

    @property
    def sources(self) -> list[tuple[Part, str, Source]]:
        """Every `Source` in this step, with the part and the key that hold it."""
        held: list[tuple[Part, str, Source | None]] = [
            (field, "fallback", field.fallback)
            for field in self.fields
            if isinstance(field, TextField | IngestField | SlateReadField)
        ]
        for action in self.actions:
            if isinstance(action, WriteAction):
                held.append((action.write, "from", action.write.source))
            elif isinstance(action, JumpAction):
                held += [(passed, "from", passed.source) for passed in action.jump.pass_fields]
        if self.dynamic:
            held += [(self, "from", self.source), (self, "fromFallback", self.from_fallback)]
        return [(part, key, source) for part, key, source in held if source is not None]
