from typing import Annotated

from ninja import Query, Router, Status
from pydantic import Field

from studio.accounts.authentication import SignedInRequest
from studio.refusals import Invalid
from studio.slates.editing import slate_stores
from studio.slates.schemas import (
    FileAddress,
    FileChange,
    FileContent,
    FileEdit,
    FileQuery,
    FileRestore,
    FileRevision,
    RevisionList,
    StoreAddress,
    StoreContents,
    StoredSlateFile,
    StoreList,
    StoreSummary,
)
from studio.web.concurrency import limited_per_user

router = Router(tags=["Slates"], by_alias=True)


@router.get("/slates", response=StoreList)
def list_slates(
    request: SignedInRequest,
    limit: Annotated[int, Field(ge=1, le=1000)] = 100,
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0,
) -> StoreList:
    """Each ladder and scope that you have stored slates for, the last changed first."""
    rows = slate_stores(request.user)[offset : offset + limit + 1]
    summaries = [StoreSummary(ladder=row.pop("ladder_key"), **row) for row in rows]
    return StoreList(slates=summaries[:limit], more=len(summaries) > limit)


@router.get("/slates/files", response=StoreContents)
@limited_per_user
def list_slate_files(request: SignedInRequest, address: Query[StoreAddress]) -> StoreContents:
    """Every file as the next run would find it, and those that are stored but no longer declared."""
    return StoreContents.of(address.editor(request.user))


@router.post("/slates/reset", response=StoreContents)
def reset_slates(request: SignedInRequest, body: StoreAddress) -> StoreContents:
    """Reset every file of a ladder and scope, but for those in shared folders."""
    editor = body.editor(request.user)
    editor.reset_all()
    return StoreContents.of(editor)


@router.get("/slates/file", response=StoredSlateFile)
def get_slate_file(request: SignedInRequest, address: Query[FileAddress]) -> StoredSlateFile:
    return StoredSlateFile.of(address.editor(request.user).entry(address.path))


@router.patch("/slates/file", response=StoredSlateFile)
def edit_slate_file(request: SignedInRequest, body: FileEdit) -> StoredSlateFile:
    """Content over the folder's `tokenLimit` is refused, never trimmed."""
    editor = body.editor(request.user)
    editor.edit(body.path, body.base_revision, body.content, body.metatags)
    return StoredSlateFile.of(editor.entry(body.path))


@router.put("/slates/file", response=StoredSlateFile)
def put_slate_file(request: SignedInRequest, body: FileContent) -> StoredSlateFile:
    """Add a text file to a shared folder, or replace its content. Only the ladder's author may."""
    editor = body.editor(request.user)
    editor.put(body.slate, body.folder, {body.file: body.content})
    return StoredSlateFile.of(editor.entry(body.path))


@router.delete("/slates/file", response={204: None})
def delete_slate_file(
    request: SignedInRequest, query: Query[FileQuery], body: FileAddress | None = None
) -> Status[None]:
    """Remove a file that was added to a shared folder, with its revisions. Name it in the query or in the body."""
    address = body or FileAddress(**dict(query))
    if not (address.ladder and all(address.path)):
        raise Invalid('Name the file with "ladder", "slate", "folder" and "file", in the query or in a JSON body.')
    address.editor(request.user).delete(address.path)
    return Status(204, None)


@router.get("/slates/file/revisions", response=RevisionList)
@limited_per_user
def list_slate_revisions(
    request: SignedInRequest,
    address: Query[FileAddress],
    before: int | None = None,
    limit: Annotated[int, Field(ge=1, le=100)] = 20,
) -> RevisionList:
    """Newest first. For the next page, give the last one's number as `before`."""
    snapshots = address.editor(request.user).history(address.path, before=before, limit=limit + 1)
    return RevisionList(
        revisions=[FileRevision.of(snapshot) for snapshot in snapshots[:limit]], more=len(snapshots) > limit
    )


@router.post("/slates/file/restore", response=StoredSlateFile)
@limited_per_user
def restore_slate_file(request: SignedInRequest, body: FileRestore) -> StoredSlateFile:
    """Bring back a revision's content and metatags, as a new revision."""
    editor = body.editor(request.user)
    editor.restore(body.path, body.base_revision, body.revision)
    return StoredSlateFile.of(editor.entry(body.path))


@router.post("/slates/file/reset", response=StoredSlateFile)
def reset_slate_file(request: SignedInRequest, body: FileChange) -> StoredSlateFile:
    """Make the file follow the ladder's `init` again. Its revisions stay."""
    editor = body.editor(request.user)
    editor.reset(body.path, body.base_revision)
    return StoredSlateFile.of(editor.entry(body.path))
