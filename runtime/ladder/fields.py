"""The named values that a prompt is built from."""

from typing import Annotated, Literal

from pydantic import Field

from runtime.ladder.part import Name, Part
from runtime.ladder.selectors import Selector
from runtime.ladder.sources import SlateRef, Source, StepRef
from runtime.wire import omitted_when

_FALLBACK = "Used when the value is missing or empty: previous, input.KEY, a step, a slate file, or literal text."


class BaseField(Part):
    name: Name = Field(description="The label in front of the value in the prompt.")


class TextField(Selector, BaseField):
    type: Literal["text"] = Field(description="One of the run's inputs.")
    source: Name = Field(alias="from", description="input.context for the user's message, or any other input.KEY.")
    fallback: Source | None = Field(None, description=_FALLBACK)


class IngestField(Selector, BaseField):
    type: Literal["ingest"] = Field(description="A step's output, as one text.")
    source: StepRef = Field(alias="from", description="The step to read.")
    fallback: Source | None = Field(None, description=_FALLBACK)
    skip_first_node: bool = Field(
        False, description="With nodeRef: previous, leave the value empty for the first node."
    )


class MultiIngestField(Selector, BaseField):
    type: Literal["multi_ingest"] = Field(description="Many outputs, each on a numbered line.")
    source: list[StepRef] = Field(alias="from", description="The steps to read, in order.")
    fallback: Source | None = omitted_when(None, description="Stands in for a value in which nothing is selected.")


class ItemField(Selector, BaseField):
    type: Literal["item"] = Field(description="This node's item, in a step with forEach.")
    fallback: Source | None = Field(None, description=_FALLBACK)


class NodeInfoField(BaseField):
    type: Literal["nodeInfo"] = Field(description="This node's number.")


class KnobInfoField(BaseField):
    type: Literal["knobInfo"] = Field(description="A knob's value.")
    source: Name = Field(alias="from", description="The knob's key.")


class SlateReadField(Selector, BaseField):
    type: Literal["slateRead"] = Field(description="Something stored in a slate.")
    source: SlateRef = Field(alias="from", description="The folder, file or metatag to read.")
    fallback: Source | None = Field(None, description=_FALLBACK)


class ManifestField(BaseField):
    type: Literal["manifest"] = Field(description="JSON that lists the run's inputs, knobs, steps and slates.")


PromptField = Annotated[
    TextField
    | IngestField
    | MultiIngestField
    | ItemField
    | NodeInfoField
    | KnobInfoField
    | SlateReadField
    | ManifestField,
    Field(discriminator="type"),
]
