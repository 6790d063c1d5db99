from functools import partial

from django.http import HttpResponse
from ninja import Header, Query, Router, Status
from pydantic_core import to_json

from runtime.engine.debugger.preview import preview
from studio import compute
from studio.accounts.authentication import SignedInRequest
from studio.providers.catalog import catalog
from studio.runs import controls, idempotency, schemas, starting
from studio.runs.access import controlled_run, readable_run
from studio.runs.markdown import check_length, render_answer
from studio.runs.models import Trigger
from studio.runs.schemas import RunOut
from studio.runs.search.queries import RunQuery, find_runs
from studio.runs.storage import reading
from studio.web.concurrency import limited_per_user
from studio.web.inputs import read_json
from studio.web.trace_context import valid_traceparent

router = Router(tags=["Runs"], by_alias=True)

PAGE_CHARACTERS = 8_000_000
_NO_DESTINATION, _SAME_VERSION = schemas.ResumeRequest(), schemas.ReplayRequest()
_IDEMPOTENCY_KEY = Header(None, alias=idempotency.HEADER, description="For 24 hours, a retry gets the same run.")  # type: ignore[type-arg]


def _traceparent(request: SignedInRequest) -> str | None:
    return valid_traceparent(request.headers.get("traceparent"))


@router.post("/runs", response={201: RunOut})
def start_run(request: SignedInRequest, body: schemas.RunRequest, key: str | None = _IDEMPOTENCY_KEY) -> Status[RunOut]:
    """Answers at once. Follow the run on the websocket, or read it again."""
    trigger = Trigger.API if "Authorization" in request.headers else Trigger.STUDIO
    prepare = partial(starting.prepare_run, request.user, body, trigger, traceparent=_traceparent(request))
    run = idempotency.start_once(request.user, key, read_json(request.body), prepare)
    return Status(201, RunOut.of(run, request.user))


@router.get("/runs", response=schemas.RunsOut)
def list_runs(request: SignedInRequest, query: Query[RunQuery]) -> schemas.RunsOut:
    """Newest first. An operator sees every user's."""
    runs, cursor = find_runs(request.user, query)
    return schemas.RunsOut(runs=RunOut.list_of(runs, request.user), next=cursor)


@router.get("/runs/{id}", response=RunOut)
def read_run(request: SignedInRequest, id: str) -> RunOut:
    """A child instance's id finds its run."""
    return RunOut.of(readable_run(request.user, id), request.user)


@router.patch("/runs/{id}", response=RunOut)
def mark_run(request: SignedInRequest, id: str, body: schemas.MarksRequest) -> RunOut:
    """Star, tag, rate or add a note to a run. Or share it: anyone who has its id can then read and fork it."""
    run = controls.mark(controlled_run(request.user, id), body)
    return RunOut.of(run, request.user)


@router.delete("/runs/{id}", response={204: None})
def delete_run(request: SignedInRequest, id: str) -> Status[None]:
    """Its cost stays in the totals."""
    controls.delete(controlled_run(request.user, id))
    return Status(204, None)


@router.get("/runs/{id}/events", response=schemas.EventsOut)
@limited_per_user
def read_events(request: SignedInRequest, id: str, query: Query[schemas.EventsQuery]) -> HttpResponse:
    """The events that follow the seq `after`. A page of large events is shorter than `limit`."""
    run = readable_run(request.user, id)
    entries = reading.read_entries(run.id, query.after, query.limit, PAGE_CHARACTERS)
    more = "true" if entries and entries[-1].seq < run.last_seq else "false"
    body = f'{{"events":[{",".join(entry.json for entry in entries)}],"more":{more}}}'
    return HttpResponse(body, content_type="application/json")


@router.get("/runs/{id}/state", response=schemas.StateOut)
@limited_per_user
def read_state(request: SignedInRequest, id: str, query: Query[schemas.StateQuery]) -> HttpResponse:
    """The slates at a moment and, if the run was paused then, the calls that come next."""
    state = reading.load_state(readable_run(request.user, id), query.at)
    seq, files = state.seq, state.files if state.stack else []
    upcoming = preview(state, catalog(), partial(compute.for_user, request.user.pk))
    # The preview has opened the next step, which is when a dynamic one gets its instruction.
    members = state.instance.open.members if upcoming.next and state.instance.open else []
    instructions = {member.step.id: state.instruction(member.step) or "" for member in members}
    out = schemas.StateOut(seq=seq, slates=files, instructions=instructions, **dict(upcoming))
    # Ninja's renderer would make two more copies of the prompts, outside the user's limit.
    return HttpResponse(to_json(out, by_alias=True), content_type="application/json")


@router.get("/runs/{id}/answer", response=schemas.AnswerOut)
@limited_per_user
def read_answer(request: SignedInRequest, id: str) -> schemas.AnswerOut:
    """The output as rendered Markdown, with no raw HTML and no images."""
    check_length(text := readable_run(request.user, id).output or "")
    return schemas.AnswerOut(html=compute.for_user(request.user.pk, partial(render_answer, text), effort=len(text)))


@router.post("/runs/{id}/pause", response=RunOut)
def pause_run(request: SignedInRequest, id: str) -> RunOut:
    """The step in progress ends first. Once this has answered, no further step starts."""
    return RunOut.of(controls.pause(controlled_run(request.user, id), request.user), request.user)


@router.post("/runs/{id}/resume", response=RunOut)
def resume_run(request: SignedInRequest, id: str, body: schemas.ResumeRequest = _NO_DESTINATION) -> RunOut:
    """Go on to the next breakpoint or to the end."""
    return RunOut.of(controls.resume(controlled_run(request.user, id), request.user, at=body.at), request.user)


@router.post("/runs/{id}/step", response=RunOut)
def step_run(request: SignedInRequest, id: str, body: schemas.ResumeRequest = _NO_DESTINATION) -> RunOut:
    """Run one step and pause again."""
    run = controls.resume(controlled_run(request.user, id), request.user, at=body.at, stepping=True)
    return RunOut.of(run, request.user)


@router.post("/runs/{id}/abort", response=RunOut)
def abort_run(request: SignedInRequest, id: str) -> RunOut:
    """At any time. Calls in flight are closed within a second."""
    return RunOut.of(controls.abort(controlled_run(request.user, id), request.user), request.user)


@router.put("/runs/{id}/breakpoints", response=RunOut)
def set_breakpoints(request: SignedInRequest, id: str, body: schemas.BreakpointsRequest) -> RunOut:
    """`pauseAboveUsd` and `pauseOnTrouble` stay as they are when absent."""
    return RunOut.of(controls.set_breakpoints(controlled_run(request.user, id), request.user, body), request.user)


@router.post("/runs/{id}/edits", response=RunOut)
@limited_per_user
def edit_run(request: SignedInRequest, id: str, body: schemas.EditsRequest) -> RunOut:
    """Only while paused, and all or nothing."""
    run = controls.edit(controlled_run(request.user, id), request.user, body.edits, body.if_seq)
    return RunOut.of(run, request.user)


@router.post("/runs/{id}/fork", response={201: RunOut})
@limited_per_user
def fork_run(request: SignedInRequest, id: str, body: schemas.ForkRequest) -> Status[RunOut]:
    """A new run, paused at that step. The calls before it are neither made nor billed again."""
    fork = starting.fork_run(request.user, readable_run(request.user, id), body, _traceparent(request))
    return Status(201, RunOut.of(fork, request.user))


@router.post("/runs/{id}/fork/preview", response=schemas.ForkPreview)
@limited_per_user
def preview_fork(request: SignedInRequest, id: str, body: schemas.ForkRequest) -> schemas.ForkPreview:
    """What that fork would inherit, and what its first step could cost. Nothing is stored."""
    return starting.preview_fork(request.user, readable_run(request.user, id), body)


@router.post("/runs/{id}/replay", response={201: RunOut})
@limited_per_user
def replay_run(request: SignedInRequest, id: str, body: schemas.ReplayRequest = _SAME_VERSION) -> Status[RunOut]:
    """Run it again on its recorded replies. With `live`, the calls that have changed go to the provider."""
    parent = readable_run(request.user, id)
    replay = starting.replay_run(request.user, parent, **dict(body), traceparent=_traceparent(request))
    return Status(201, RunOut.of(replay, request.user))
