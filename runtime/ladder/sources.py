"""The places a value can come from."""

from typing import Annotated, Literal

from pydantic import Field

from runtime.ladder.part import Name, Part
from runtime.wire import omitted_when


class NodeNumber(Part):
    node: int = Field(ge=1, description="A node's number, from 1.")


class StepRef(Part):
    """The output of a step."""

    step_id: Name = Field(description="The step to read.")
    loop_ref: Literal["current", "previous", "accumulate"] | Annotated[int, Field(ge=0)] = Field(
        "current", description="Which loop: current, previous, an index from 0, or accumulate for all earlier ones."
    )
    node_ref: Literal["current", "previous", "accumulate"] | NodeNumber | None = Field(
        None, description="Which node: the reader's own number, the one before it, {node: N}, or accumulate for all."
    )
    survivors_of: Name | None = omitted_when(None, description="Keep only the nodes whose numbers survived this step.")


class SlateRef(Part):
    """A folder, file or metatag of a slate."""

    slate: Name = Field(description="The slate's title.")
    folder: Name = Field(description="A folder of that slate.")
    file: Name | None = Field(None, description="A file of that folder.")
    metatag: Name | None = Field(None, description="A metatag, in place of the file's content.")
    depth: int | None = Field(None, ge=0, description="Has no effect, since folders do not nest.")


Source = str | StepRef | SlateRef
"""Text is `previous`, `output`, `input.KEY` or a literal."""
