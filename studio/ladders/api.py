from datetime import datetime
from typing import Any, Self

from ninja import Query, Router, Status
from pydantic import Field

from runtime.ladder import Problem, ladder_schema
from runtime.wire import StrictWire, Wire
from studio.accounts.authentication import SignedInRequest
from studio.ladders import labels, library, sync
from studio.ladders.handoffs import sharing_warnings
from studio.ladders.models import Label, LadderVersion
from studio.ladders.run_form import RunForm
from studio.web.concurrency import limited_per_user

router = Router(tags=["Ladders"], by_alias=True)


class LadderSource(StrictWire):
    source: str = Field(description="The ladder, as YAML or JSON text.")


class LadderToSave(LadderSource):
    shared: bool | None = Field(None, description="Left as it is when absent.")
    base_version: int | None = Field(
        None, ge=0, description="Refuse with 409 unless this is the latest version. Send 0 to require a new name."
    )


class LadderChanges(StrictWire):
    shared: bool | None = Field(None, description="Whether everyone who is signed in may read and run it.")
    name: str | None = Field(None, description="A new last part for its id. The old id keeps working.")
    free_old_names: bool = Field(False, description="Let other ladders take the names that it has had.")


class SavedLadder(Wire):
    id: str
    version: int
    problems: list[Problem]


class LadderSummary(Wire):
    id: str
    version: int
    name: str = Field(description="The `name` in the ladder's source.")
    description: str
    owner: str
    shared: bool
    saved_at: datetime

    @classmethod
    def of(cls, version: LadderVersion, **more: object) -> Self:
        return cls(
            id=version.ladder.ladder_id,
            version=version.number,
            name=version.title,
            description=version.description,
            owner=version.ladder.owner.username,
            shared=version.ladder.shared,
            saved_at=version.created_at,
            **more,
        )


class ChangedLadder(LadderSummary):
    warnings: list[str] = Field(description="Names each private ladder that this shared one hands off to.")


class LatestVersion(Wire):
    latest: LadderSummary | None


class LadderDetail(LadderSummary):
    serial: int = Field(description="Tells this ladder from any other that has had its id.")
    source: str
    ladder: dict[str, Any] = Field(description="The source as it was read, with every shorthand expanded.")
    problems: list[Problem]


class LadderList(Wire):
    ladders: list[LadderSummary]


class VersionList(Wire):
    versions: list[LadderSummary]


class LabelTarget(StrictWire):
    version: int = Field(strict=True, description="The number of the version to point at.")


class LabelDetail(Wire):
    id: str = Field(description="Names the labelled version, as in `@alice/helper@prod`.")
    label: str
    version: int
    moved_by: str | None
    moved_at: datetime

    @classmethod
    def of(cls, label: Label) -> Self:
        return cls(
            id=str(label),
            label=label.name,
            version=label.version.number,
            moved_by=label.moved_by.username if label.moved_by else None,
            moved_at=label.moved_at,
        )


class LabelList(Wire):
    labels: list[LabelDetail]


class LadderCheck(Wire):
    problems: list[Problem]
    ladder: dict[str, Any] | None = Field(description="Null if any problem is an error.")
    form: RunForm | None = Field(description="What the run form asks for. Null if `ladder` is.")


@router.get("/ladders", response=LadderList)
def list_ladders(request: SignedInRequest) -> LadderList:
    """The latest version of your own ladders and of those shared with you, newest first."""
    return LadderList(ladders=[LadderSummary.of(version) for version in library.latest_versions(request.user)])


@router.put("/ladders/{name}", response=SavedLadder)
@limited_per_user
def save_ladder(request: SignedInRequest, name: str, body: LadderToSave) -> SavedLadder:
    """Save a new version, unless the source is that of the latest. An invalid one gets 422 with `problems`."""
    version = library.save_ladder(request.user, name, body.source, shared=body.shared, base=body.base_version)
    return SavedLadder(id=version.ladder.ladder_id, version=version.number, problems=version.warnings)


@router.get("/ladders/{name}", response=LadderDetail)
def get_own_ladder(request: SignedInRequest, name: str) -> LadderDetail:
    """One of your own ladders: `helper`, `helper@v3` or `helper@prod`."""
    return get_ladder(request, f"local/{name}")


@router.patch("/ladders/{name}", response=ChangedLadder)
def share_ladder(request: SignedInRequest, name: str, body: LadderChanges) -> ChangedLadder:
    """Share or rename the ladder. A rename keeps its versions, runs and stored slates."""
    ladder = library.own_ladder(request.user, name)
    library.rename_ladder(ladder, ladder.name if body.name is None else body.name, free_old_names=body.free_old_names)
    if body.shared is not None:
        library.share_ladder(ladder, body.shared)
    version = ladder.versions.latest("number")
    return ChangedLadder.of(version, warnings=sharing_warnings(version))


@router.delete("/ladders/{name}", response={204: None})
def delete_ladder(request: SignedInRequest, name: str) -> Status[None]:
    """Delete the ladder with its versions and everyone's stored slates for it. Its runs stay."""
    library.delete_ladder(request.user, name)
    return Status(204, None)


@router.get("/ladders/{ladder:ladder_id}", response=LadderDetail)
@limited_per_user
def get_ladder(request: SignedInRequest, ladder_id: str) -> LadderDetail:
    """Any ladder you may read: `@alice/helper`, `@alice/helper@v3` or `local/helper`."""
    version = library.find_version(request.user, ladder_id)
    parsed = version.program.ladder.model_dump(mode="json")
    return LadderDetail.of(
        version, serial=version.ladder.pk, source=version.source, ladder=parsed, problems=version.warnings
    )


@router.get("/ladders/{ladder:ladder_id}/versions", response=VersionList)
def list_versions(request: SignedInRequest, ladder_id: str) -> VersionList:
    """Newest first."""
    versions = library.find_version(request.user, ladder_id).ladder.versions.defer("source", "parsed")
    return VersionList(versions=[LadderSummary.of(version) for version in versions])


@router.get("/ladders/{name}/labels", response=LabelList)
def list_labels(request: SignedInRequest, name: str) -> LabelList:
    ladder = library.own_ladder(request.user, name)
    return LabelList(labels=[LabelDetail.of(label) for label in labels.labels_of(ladder)])


@router.get("/ladders/{name}/labels/{label}", response=LabelDetail)
def get_label(request: SignedInRequest, name: str, label: str) -> LabelDetail:
    return LabelDetail.of(labels.find_label(library.own_ladder(request.user, name), label))


@router.put("/ladders/{name}/labels/{label}", response=LabelDetail)
def move_label(request: SignedInRequest, name: str, label: str, body: LabelTarget) -> LabelDetail:
    """Point the label at a version, which `local/helper@prod` then names. A new label is created."""
    ladder = library.own_ladder(request.user, name)
    return LabelDetail.of(labels.move_label(request.user, ladder, label, body.version))


@router.delete("/ladders/{name}/labels/{label}", response={204: None})
def remove_label(request: SignedInRequest, name: str, label: str) -> Status[None]:
    """Callers and handoffs that name the label fail from then on."""
    labels.find_label(library.own_ladder(request.user, name), label).delete()
    return Status(204, None)


@router.post("/ladder-sources", response=sync.Pushed)
@limited_per_user
def push_ladders(request: SignedInRequest, body: sync.Push) -> sync.Pushed:
    """Save several ladders and label them, all or none. An unchanged one gets no new version."""
    return sync.push(request.user, body)


@router.get("/ladder-sources", response=sync.Pulled)
@limited_per_user
def pull_ladders(request: SignedInRequest) -> sync.Pulled:
    """The latest source of each of your own ladders, except unedited examples."""
    return sync.pull(request.user)


@router.get("/latest-version", response=LatestVersion)
def get_latest_version(request: SignedInRequest, serial: Query[int]) -> LatestVersion:
    """Of the ladder with this `serial`, whatever its id is now. Null if it is deleted, or you may not read it."""
    version = library.latest_versions(request.user).filter(ladder__pk=serial).first()
    return LatestVersion(latest=LadderSummary.of(version) if version else None)


@router.post("/validate", response=LadderCheck)
@limited_per_user
def validate_ladder(request: SignedInRequest, body: LadderSource) -> LadderCheck:
    """Check a ladder without saving it."""
    reading = library.check_source(request.user, body.source)
    if not (ladder := reading.ladder):
        return LadderCheck(problems=reading.problems, ladder=None, form=None)
    return LadderCheck(problems=reading.problems, ladder=ladder.model_dump(mode="json"), form=RunForm.of(ladder))


@router.get("/ladder.schema.json", auth=None)
def get_ladder_schema(request: SignedInRequest) -> dict[str, Any]:
    """The JSON Schema of a ladder file. It needs no key, so that editors can fetch it."""
    return ladder_schema()
