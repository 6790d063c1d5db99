"""LADR's four tool keys. They work on any model, because a call is JSON in the reply's text."""

from typing import Literal

from pydantic import Field

from runtime.ladder.limits import MAX_ROUNDS
from runtime.ladder.matching import JsonSchema
from runtime.ladder.part import Name, Part

PYTHON = "python"
"""The one name in `tools` that belongs to no MCP server."""
SLATE_READ, SLATE_EDIT, FILES = "slateRead", "slateEdit", "files"
PURE_TOOLS = (SLATE_READ, SLATE_EDIT, FILES)
"""Functions of the run's state, which start no process."""
SANDBOX_TOOLS = (PYTHON, "bash", "node")

Runtime = Literal["python", "bash", "node"]


class FolderRef(Part):
    """A folder of a slate."""

    slate: Name = Field(description="The slate's title.")
    folder: Name = Field(description="A folder of that slate.")


class ToolKey(Part):
    label: Name = Field(alias="as", description="The name of the field that holds each result in the next prompt.")
    max_rounds: int | None = Field(None, ge=1, le=MAX_ROUNDS, description="How many replies may be tool calls.")
    request_match: JsonSchema | None = Field(
        None, description="The JSON Schema that a reply must satisfy to be a call."
    )
    auto_prompt: bool = Field(True, description="Add to the instruction how to call this tool.")
    prompt: str | None = Field(None, description="Your own text on how to call this tool.")


class SlateReadTool(ToolKey):
    """Lets the model ask for a folder's files."""

    source: FolderRef = Field(alias="from", description="The folder that the model may read.")


class SlateEditTool(ToolKey):
    """Lets the model edit a folder's files."""

    to: FolderRef = Field(description="The folder that the model may edit.")
    diff: bool = Field(False, description="Show the model a unified diff of each edit.")


class CodeExecution(ToolKey):
    """Lets the model run code in a sandbox."""

    runtime: Runtime = Field("python", description="The language. An operator has to turn bash and node on.")


class FilesTool(ToolKey):
    """Lets the model read and write the files of the node's workspace."""
