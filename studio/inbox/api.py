from ninja import Query, Router

from runtime.events import Answer
from studio.accounts.authentication import SignedInRequest
from studio.inbox.access import find_request, open_requests
from studio.inbox.schemas import InboxOut, InboxQuery, Receipt, RequestOut, within_budget
from studio.runs import controls
from studio.runs.access import can_control
from studio.runs.api import router as runs_router
from studio.runs.schemas import RunOut

router = Router(tags=["Inbox"], by_alias=True)


@router.get("/inbox", response=InboxOut)
def list_requests(request: SignedInRequest, query: Query[InboxQuery]) -> InboxOut:
    """The open requests that you may answer, oldest first. A page of large ones is shorter than `limit`."""
    found = open_requests(request.user).filter(**{"run": query.run_id} if query.run_id else {})
    page = within_budget(found[query.offset : query.offset + query.limit])
    return InboxOut(requests=[RequestOut.of(each) for each in page], count=found.count())


# Django gives a path one view, and the runs' router already has this one for GET.
@runs_router.post("/runs/{id}/answer", response=RunOut | Receipt, tags=["Inbox"])
def answer_request(request: SignedInRequest, id: str, body: Answer) -> RunOut | Receipt:
    """The first answer wins, and a later one gets 409. After its last request the run is running again."""
    user = request.user
    run = controls.answer(find_request(user, id, body.request_id), body, user.username)
    return RunOut.of(run, user) if run.shared or can_control(user, run) else Receipt(id=run.id, status=run.status)
