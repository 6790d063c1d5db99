"""The memory that a ladder declares."""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import Field

from runtime.ladder.matching import JsonSchema, schema_violation
from runtime.ladder.part import Name, Part
from runtime.wire import omitted_when

BUILT_IN_METATAGS = ("created", "modified", "size")
LISTING_METATAGS = ("index", "tree")


class Metatag(Part):
    """A typed value kept beside a file's content."""

    name: Name = Field(description="The name it is read and written by.")
    type: Literal["string", "string[]", "number", "boolean", "object"] = Field(description="What it may hold.")
    json_schema: dict[str, Any] | None = Field(None, alias="schema", description="The JSON Schema of an object.")

    def violation(self, value: object) -> str | None:
        """Why a JSON value is not of this metatag's type, or None when it is."""
        shape: JsonSchema = {"type": self.type}
        if self.type == "string[]":
            shape = {"type": "array", "items": {"type": "string"}}
        return schema_violation(shape, value) or schema_violation(self.json_schema or True, value)


class File(Part):
    name: Name = Field(description="The file's name, unique in its folder.")
    init: str = Field("", description="The first content, or `blank` for none.")
    metatags: list[Metatag] = Field([], description="Metatags of this file alone.")


class Folder(Part):
    name: Name = Field(description="The folder's name, unique in its slate.")
    token_limit: int | None = Field(None, ge=1, description="The most each file may hold, at 4 characters a token.")
    access: Literal["readWrite", "read"] = Field("readWrite", description="With read, only a person may write here.")
    shared: bool = omitted_when(
        False, description="One copy that every user and scope reads, and only the ladder's author changes."
    )
    eviction_policy: Literal["FIFO", "LRU", "reject"] = Field(
        "FIFO", description="Past the limit, FIFO drops the oldest lines and reject refuses the write."
    )
    metatags: list[Metatag] = Field([], description="Metatags that every file here has.")
    files: list[File] = Field([], description="The folder's files.")

    def file(self, name: str) -> File | None:
        return next((file for file in self.files if file.name == name), None)

    def contents(self, slate: str, written: Iterable[tuple[str, str, str]]) -> dict[str, str]:
        """The `init` of each file by its name. A shared folder has its `written` paths too, declared or not."""
        declared = {file.name: file.init for file in self.files}
        added = sorted(path[2] for path in written if path[:2] == (slate, self.name)) if self.shared else []
        return declared | {name: "" for name in added if name not in declared}

    def metatag(self, file_name: str, metatag_name: str) -> Metatag | None:
        """The file's own metatag of that name, else the folder's."""
        file = self.file(file_name)
        declared = [*(file.metatags if file else []), *self.metatags]
        return next((metatag for metatag in declared if metatag.name == metatag_name), None)


class Slate(Part):
    """Folders of text files that outlive a run."""

    title: Name = Field(description="The name that steps refer to it by.")
    folders: list[Folder] = Field(description="The slate's folders.")
