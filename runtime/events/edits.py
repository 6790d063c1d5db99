"""What a person may change while a run is paused."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from runtime.wire import StrictWire


class SlateEdit(StrictWire):
    kind: Literal["slate"] = "slate"
    slate: str
    folder: str
    file: str
    content: str | None = None
    metatag: str | None = None
    value: JsonValue = None
    persist: bool = False


class OutputEdit(StrictWire):
    kind: Literal["output"] = "output"
    step_id: str
    node_number: int
    output: str


class VerdictEdit(StrictWire):
    kind: Literal["verdict"] = "verdict"
    step_id: str
    node_number: int
    survives: bool


class PromptEdit(StrictWire):
    kind: Literal["prompt"] = "prompt"
    step_id: str
    system_prompt: str


Edit = Annotated[SlateEdit | OutputEdit | VerdictEdit | PromptEdit, Field(discriminator="kind")]
