"""Request and response schemas of the slates API."""

from datetime import datetime
from typing import Self

from pydantic import ConfigDict, Field, JsonValue

from runtime.wire import StrictWire, Wire, omitted_when
from studio.accounts.models import User
from studio.slates.editing import EditableFile, SlateEditor, Snapshot
from studio.slates.models import Revision
from studio.slates.store import FilePath


class StoreAddress(StrictWire):
    model_config = ConfigDict(allow_inf_nan=False)

    ladder: str = Field(description="The ladder's id. Its versions share their slates.")
    scope: str = Field("", description="The `slateScope` of the runs. Empty for runs that give none.")

    def editor(self, user: User) -> SlateEditor:
        return SlateEditor.open(user, self.ladder, self.scope)


class FileAddress(StoreAddress):
    slate: str
    folder: str
    file: str

    @property
    def path(self) -> FilePath:
        return self.slate, self.folder, self.file


class FileQuery(StrictWire):
    """A `FileAddress` that may be in the body instead."""

    ladder: str = ""
    scope: str = ""
    slate: str = ""
    folder: str = ""
    file: str = ""


class FileContent(FileAddress):
    content: str


class FileChange(FileAddress):
    base_revision: int = Field(ge=0, description="The file's `revision` when you read it. 409 if it has changed since.")


class FileEdit(FileChange):
    content: str | None = Field(None, description="Left as it is when absent.")
    metatags: dict[str, JsonValue] = Field({}, description="Only those named change. Null removes one.")


class FileRestore(FileChange):
    revision: int


class StoredSlateFile(Wire):
    slate: str
    folder: str
    file: str
    content: str
    metatags: dict[str, JsonValue]
    created: str | None
    modified: str | None = Field(description="Null for a file that follows its `init`.")
    revision: int
    declared: bool = Field(description="Whether the ladder's latest version has this file.")
    shared: bool = omitted_when(False, description="It is in a shared folder, whatever the scope.")
    tokens: int
    token_limit: int | None

    @classmethod
    def of(cls, entry: EditableFile) -> Self:
        return cls(
            **dict(entry.file),
            revision=entry.revision,
            declared=entry.declared,
            shared=entry.folder.shared,
            tokens=entry.tokens,
            token_limit=entry.folder.token_limit,
        )


class StoreContents(Wire):
    ladder: str
    scope: str
    files: list[StoredSlateFile]

    @classmethod
    def of(cls, editor: SlateEditor) -> Self:
        files = [StoredSlateFile.of(entry) for entry in editor.entries()]
        return cls(ladder=editor.store.ladder_id, scope=editor.store.scope, files=files)


class StoreSummary(Wire):
    ladder: str
    scope: str
    files: int
    changed_at: datetime


class StoreList(Wire):
    slates: list[StoreSummary]
    more: bool


class FileRevision(Wire):
    revision: int
    kind: Revision.Kind
    at: datetime
    content: str
    metatags: dict[str, JsonValue]
    user: str | None
    run_id: str | None
    step_id: str | None
    node_number: int | None
    loop_index: int | None

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        revision = snapshot.revision
        return cls(
            revision=revision.number,
            kind=Revision.Kind(revision.kind),
            at=revision.created_at,
            content=snapshot.content,
            metatags=snapshot.metatags,
            user=revision.user_name or None,
            run_id=revision.run_id or None,
            step_id=revision.step_id or None,
            node_number=revision.node_number,
            loop_index=revision.loop_index,
        )


class RevisionList(Wire):
    revisions: list[FileRevision]
    more: bool
