"""Values that events carry: prompts with their origins, and slate files."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from runtime.ladder import WritePolicy
from runtime.wire import Wire, omitted_when


class NodeOrigin(Wire):
    kind: Literal["node"] = "node"
    depth: int
    """Of the node's instance: the reader's own, or that of the one that handed off to it."""
    loop_index: int
    step_id: str
    visit: int
    node_number: int


class SlateOrigin(Wire):
    kind: Literal["slate"] = "slate"
    slate: str
    folder: str
    file: str | None = None
    metatag: str | None = None


class PlainOrigin(Wire):
    kind: Literal["input", "knob", "literal", "nodeInfo", "manifest", "item", "tool"]
    key: str | None = None


Origin = Annotated[NodeOrigin | SlateOrigin | PlainOrigin, Field(discriminator="kind")]


class Value(Wire):
    text: str
    origins: list[Origin] = []
    via: Literal["fallback", "passFields"] | None = None


class FieldSpan(Wire):
    """Where one value of a field is in its message, in code points. `label` and `: ` come just before it."""

    name: str
    label: str
    start: int
    end: int
    origins: list[Origin]
    via: Literal["fallback", "passFields"] | None = None
    message: int = omitted_when(0)
    """The index of that message."""


class SlateFile(Wire):
    slate: str
    folder: str
    file: str
    content: str
    metatags: dict[str, JsonValue] = {}
    created: str | None = None
    modified: str | None = None
    """None for a file that nobody has written, which follows its `init`."""

    @property
    def path(self) -> tuple[str, str, str]:
        return self.slate, self.folder, self.file


class Operation(Wire):
    """A write, in the form that applies to the run's copy of a file and to the stored one alike."""

    on: WritePolicy | Literal["edit"]
    """The value of an `edit` is its list of ops."""
    value: JsonValue
    key: str | None = None
    metatag: str | None = None


Patch = list[str | tuple[int, int]]
"""A file's new content: texts, and `[start, end]` ranges of the old content in code points, joined."""
