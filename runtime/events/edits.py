"""What a person may change while a run is paused."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field, JsonValue

from runtime.wire import Wire


class SlateEdit(Wire):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["slate"] = "slate"
    slate: str
    folder: str
    file: str
    content: str | None = None
    metatag: str | None = None
    value: JsonValue = None
    persist: bool = False


class OutputEdit(Wire):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["output"] = "output"
    step_id: str
    node_number: int
    output: str


class VerdictEdit(Wire):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["verdict"] = "verdict"
    step_id: str
    node_number: int
    survives: bool


class PromptEdit(Wire):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["prompt"] = "prompt"
    step_id: str
    system_prompt: str


Edit = Annotated[SlateEdit | OutputEdit | VerdictEdit | PromptEdit, Field(discriminator="kind")]
