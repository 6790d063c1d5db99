from datetime import datetime
from typing import Annotated, Self

from ninja import Query, Router
from pydantic import ConfigDict, Field, JsonValue

from runtime.wire import Wire
from studio.accounts.authentication import SignedInRequest
from studio.accounts.models import User
from studio.slates.cabinet import Cabinet, Entry, Moment, stored_shelves
from studio.slates.models import Revision
from studio.slates.store import Path

router = Router(tags=["Slates"], by_alias=True)


class ShelfAddress(Wire):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    ladder: str = Field(description="The ladder's id. Its versions share their slates.")
    scope: str = Field("", description="The `slateScope` of the runs. Empty for runs that give none.")

    def cabinet(self, user: User) -> Cabinet:
        return Cabinet.open(user, self.ladder, self.scope)


class FileAddress(ShelfAddress):
    slate: str
    folder: str
    file: str

    @property
    def path(self) -> Path:
        return self.slate, self.folder, self.file


class FileChange(FileAddress):
    base_revision: int = Field(ge=0, description="The file's `revision` when you read it. 409 if it has moved on.")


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
    tokens: int
    token_limit: int | None

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(
            **dict(entry.file),
            revision=entry.revision,
            declared=entry.declared,
            tokens=entry.tokens,
            token_limit=entry.folder.token_limit,
        )


class ShelfContents(Wire):
    ladder: str
    scope: str
    files: list[StoredSlateFile]

    @classmethod
    def of(cls, cabinet: Cabinet) -> Self:
        files = [StoredSlateFile.of(entry) for entry in cabinet.entries()]
        return cls(ladder=cabinet.shelf.ladder_id, scope=cabinet.shelf.scope, files=files)


class ShelfSummary(Wire):
    ladder: str
    scope: str
    files: int
    changed_at: datetime


class ShelfList(Wire):
    slates: list[ShelfSummary]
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
    def of(cls, moment: Moment) -> Self:
        revision = moment.revision
        return cls(
            revision=revision.number,
            kind=Revision.Kind(revision.kind),
            at=revision.created_at,
            content=moment.content,
            metatags=revision.metatags,
            user=revision.user_name or None,
            run_id=revision.run_id or None,
            step_id=revision.step_id or None,
            node_number=revision.node_number,
            loop_index=revision.loop_index,
        )


class RevisionList(Wire):
    revisions: list[FileRevision]
    more: bool


@router.get("/slates", response=ShelfList)
def list_slates(
    request: SignedInRequest,
    limit: Annotated[int, Field(ge=1, le=1000)] = 100,
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0,
) -> ShelfList:
    """Each ladder and scope that you have stored slates for, the last changed first."""
    rows = stored_shelves(request.user)[offset : offset + limit + 1]
    shelves = [ShelfSummary(ladder=row.pop("ladder_key"), **row) for row in rows]
    return ShelfList(slates=shelves[:limit], more=len(shelves) > limit)


@router.get("/slates/files", response=ShelfContents)
def list_slate_files(request: SignedInRequest, shelf: Query[ShelfAddress]) -> ShelfContents:
    """Every file as the next run would find it, and those that are stored but no longer declared."""
    return ShelfContents.of(shelf.cabinet(request.user))


@router.post("/slates/reset", response=ShelfContents)
def reset_slates(request: SignedInRequest, body: ShelfAddress) -> ShelfContents:
    """Reset every file of a ladder and scope."""
    cabinet = body.cabinet(request.user)
    cabinet.reset_all()
    return ShelfContents.of(cabinet)


@router.get("/slates/file", response=StoredSlateFile)
def get_slate_file(request: SignedInRequest, address: Query[FileAddress]) -> StoredSlateFile:
    return StoredSlateFile.of(address.cabinet(request.user).entry(address.path))


@router.patch("/slates/file", response=StoredSlateFile)
def edit_slate_file(request: SignedInRequest, body: FileEdit) -> StoredSlateFile:
    """Content over the folder's `tokenLimit` is refused, never trimmed."""
    cabinet = body.cabinet(request.user)
    cabinet.edit(body.path, body.base_revision, body.content, body.metatags)
    return StoredSlateFile.of(cabinet.entry(body.path))


@router.get("/slates/file/revisions", response=RevisionList)
def list_slate_revisions(
    request: SignedInRequest,
    address: Query[FileAddress],
    before: int | None = None,
    limit: Annotated[int, Field(ge=1, le=100)] = 20,
) -> RevisionList:
    """Newest first. For the next page, give the last one's number as `before`."""
    moments = address.cabinet(request.user).history(address.path, before=before, limit=limit + 1)
    return RevisionList(revisions=[FileRevision.of(moment) for moment in moments[:limit]], more=len(moments) > limit)


@router.post("/slates/file/restore", response=StoredSlateFile)
def restore_slate_file(request: SignedInRequest, body: FileRestore) -> StoredSlateFile:
    """Bring back a revision's content and metatags, as a new revision."""
    cabinet = body.cabinet(request.user)
    cabinet.restore(body.path, body.base_revision, body.revision)
    return StoredSlateFile.of(cabinet.entry(body.path))


@router.post("/slates/file/reset", response=StoredSlateFile)
def reset_slate_file(request: SignedInRequest, body: FileChange) -> StoredSlateFile:
    """Make the file follow the ladder's `init` again. Its revisions stay."""
    cabinet = body.cabinet(request.user)
    cabinet.reset(body.path, body.base_revision)
    return StoredSlateFile.of(cabinet.entry(body.path))
