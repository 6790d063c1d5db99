from typing import Annotated, Literal

from django.http import StreamingHttpResponse
from ninja import Query, Router, Status
from pydantic import Field

from studio.accounts.authentication import SignedInRequest
from studio.datasets import editing, files, library, schemas
from studio.datasets.models import DatasetVersion
from studio.datasets.schemas import DatasetSummary
from studio.web.concurrency import limited_per_user
from studio.web.downloads import download

router = Router(tags=["Datasets"], by_alias=True)

Limit = Annotated[int, Field(ge=1, le=1000)]
Offset = Annotated[int, Field(ge=0, le=10**9)]
FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


@router.get("/datasets", response=schemas.DatasetList)
def list_datasets(request: SignedInRequest, limit: Limit = 100, offset: Offset = 0) -> schemas.DatasetList:
    """The last changed first."""
    versions = list(library.latest_versions(request.user)[offset : offset + limit + 1])
    return schemas.DatasetList(datasets=list(map(DatasetSummary.of, versions[:limit])), more=len(versions) > limit)


@router.post("/dataset-preview", response=schemas.DatasetPreview, openapi_extra=FILE_BODY)
def preview_dataset(request: SignedInRequest, filename: str, limit: Limit = 20) -> schemas.DatasetPreview:
    """Read a file as `PUT` would, and save nothing."""
    table = files.read_file(request.user, request.body, filename)
    return schemas.DatasetPreview(
        columns=table.columns, cases=len(table.cases), first_cases=table.cases[:limit], note=table.note
    )


@router.put("/datasets/{name}", response=DatasetSummary, openapi_extra=FILE_BODY)
def save_dataset(
    request: SignedInRequest,
    name: str,
    filename: str,
    base_version: int | None = Query(None, alias="baseVersion", ge=0),  # type: ignore[type-arg]
) -> DatasetSummary:
    """The body is a CSV, TSV, JSON Lines, JSON or xlsx file, as `filename` says. The same table makes no version."""
    return DatasetSummary.of(files.save_file(request.user, name, request.body, filename, base_version))


@router.get("/datasets/{name}", response=DatasetSummary)
def get_dataset(request: SignedInRequest, name: str) -> DatasetSummary:
    """In every `GET`, `sums@v3` names a version, and `sums` the latest."""
    return DatasetSummary.of(library.find_dataset(request.user, name))


@router.delete("/datasets/{name}", response={204: None})
def delete_dataset(request: SignedInRequest, name: str) -> Status[None]:
    """An experiment keeps the version that it ran on."""
    library.delete_dataset(request.user, name)
    return Status(204, None)


@router.get("/datasets/{name}/versions", response=schemas.DatasetHistory)
def list_dataset_versions(
    request: SignedInRequest, name: str, limit: Limit = 100, offset: Offset = 0
) -> schemas.DatasetHistory:
    """Newest first."""
    versions = DatasetVersion.objects.filter(dataset=library.find_dataset(request.user, name).dataset_id)
    changes = [
        schemas.DatasetChange(version=each.number, cases=each.size, note=each.note, created_at=each.created_at)
        for each in versions[offset : offset + limit + 1]
    ]
    return schemas.DatasetHistory(versions=changes[:limit], more=len(changes) > limit)


@router.get("/datasets/{name}/download")
def download_dataset(
    request: SignedInRequest, name: str, format: Literal["csv", "jsonl"] = "csv"
) -> StreamingHttpResponse:
    """In CSV, a cell that could run as a formula gets an apostrophe in front. JSON Lines holds every value exactly."""
    version = library.find_dataset(request.user, name)
    filename = f"{version.name}-v{version.number}.{format}"
    if format == "csv":
        return download(request, files.as_csv(version), filename, "text/csv; charset=utf-8")
    return download(request, files.as_json_lines(version), filename, "application/jsonl; charset=utf-8")


@router.get("/datasets/{name}/cases", response=schemas.CaseList)
@limited_per_user
def list_cases(
    request: SignedInRequest, name: str, limit: Annotated[int, Field(ge=1, le=50_000)] = 100, offset: Offset = 0
) -> schemas.CaseList:
    version = library.find_dataset(request.user, name)
    return schemas.CaseList(cases=version.cases(offset, limit), more=offset + limit < version.size)


@router.post("/datasets/{name}/cases", response=DatasetSummary)
def add_cases(request: SignedInRequest, name: str, body: schemas.NewCases) -> DatasetSummary:
    """At the end. A column that a case leaves out is null in it."""
    return DatasetSummary.of(editing.add_cases(request.user, name, body.cases, body.base_version))


@router.patch("/datasets/{name}/cases/{int:number}", response=DatasetSummary)
def edit_case(request: SignedInRequest, name: str, number: int, body: schemas.CaseEdit) -> DatasetSummary:
    """Cases are counted from 1. The answer is 409 unless `baseVersion` is the latest."""
    return DatasetSummary.of(editing.edit_case(request.user, name, number, body.values, body.base_version))


@router.delete("/datasets/{name}/cases/{int:number}", response=DatasetSummary)
def remove_case(
    request: SignedInRequest,
    name: str,
    number: int,
    base_version: int = Query(alias="baseVersion", ge=1),  # type: ignore[type-arg]
) -> DatasetSummary:
    """The cases after it move up by one. The answer is 409 unless `baseVersion` is the latest."""
    return DatasetSummary.of(editing.remove_case(request.user, name, number, base_version))
