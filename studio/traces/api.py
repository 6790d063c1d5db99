from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from ninja import Query, Router, Status
from pydantic import Field

from studio.accounts.authentication import SignedInRequest
from studio.runs.access import readable_run
from studio.runs.schemas import RunOut
from studio.runs.search.queries import RunFilter, matching_runs
from studio.traces.exports import Per, export_run, training_lines
from studio.traces.files import trace_text
from studio.traces.importing import import_file
from studio.web.concurrency import limited_per_user
from studio.web.downloads import download

router = Router(tags=["Traces"], by_alias=True)

MAX_UPLOADED_LOG_BYTES = 512 * 2**20
_FILE_AS_BODY: dict[str, Any] = {
    "requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}
}


class TrainingQuery(RunFilter):
    per: Per = Field("run", description="A line for each run's input and answer, or for each surviving call.")


@router.post("/runs/import", response={200: RunOut, 201: RunOut}, openapi_extra=_FILE_AS_BODY)
@limited_per_user
def import_run(request: SignedInRequest) -> Status[RunOut]:
    """The body is one file: a run trace, or an export. 200 means that you have this run already."""
    run, is_new = import_file(request.user, request.body, largest_log=MAX_UPLOADED_LOG_BYTES)
    return Status(201 if is_new else 200, RunOut.of(run, request.user))


@router.get("/runs/{id}/trace", response=dict[str, Any])
@limited_per_user
def read_trace(request: SignedInRequest, id: str) -> HttpResponse:
    """The summary of an ended run, in the run-trace format."""
    return HttpResponse(trace_text(readable_run(request.user, id)), content_type="application/json")


@router.get("/runs/{id}/export", response=dict[str, Any])
@limited_per_user
def export(request: SignedInRequest, id: str) -> StreamingHttpResponse:
    """The whole log with its ladder, as one file that can be imported."""
    run = readable_run(request.user, id)
    return download(request, export_run(run), f"{run.id}.json", "application/json")


@router.get("/training")
def export_training_data(request: SignedInRequest, query: Query[TrainingQuery]) -> StreamingHttpResponse:
    """The matching runs as chat-format JSON Lines. `metadata.edited` marks what a person changed."""
    lines = training_lines(matching_runs(request.user, query), query.per)
    return download(request, lines, f"training-{query.per}s.jsonl", "application/jsonl")
