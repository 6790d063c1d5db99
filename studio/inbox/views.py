"""The Inbox page, and what its script and the navigation poll. A request's key is `RUN_ID:REQUEST_ID`."""

from django.core.paginator import Paginator
from django.db.models import Case, Q, QuerySet, When
from django.http import HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from studio.accounts.authentication import SignedInRequest
from studio.accounts.models import User
from studio.inbox.access import answerable_by, open_requests
from studio.inbox.schemas import RequestOut, within_budget
from studio.refusals import Invalid
from studio.runs.access import can_control
from studio.runs.models import InputRequest

PAGE_SIZE = 20
MAX_KEYS = 5 * PAGE_SIZE
GONE = "This request is no longer yours to answer, or its run was deleted."


@require_safe
def inbox(request: SignedInRequest) -> HttpResponse:
    return render(request, "inbox/inbox.html")


@require_safe
def count(request: SignedInRequest) -> HttpResponse:
    return JsonResponse({"count": open_requests(request.user).count()})


@require_safe
def changes(request: SignedInRequest) -> HttpResponse:
    """Why any `shown` request has closed, and the requests that refill the page. Each text is sent only once.

    A `drafted` request has typed text in the browser, and is added even though it has closed.
    """
    user, shown, drafted = request.user, request.GET.getlist("shown"), request.GET.getlist("drafted")
    known = _by_key(user, [*shown, *drafted])
    closed = dict.fromkeys(set(shown) - known.keys(), GONE)
    closed |= {key: each.why_closed for key, each in known.items() if each.closed_at}
    staying = {known[key].pk for key in shown if key not in closed}
    linked = request.GET.get("runId")
    waiting = _run_first(open_requests(user), linked).values_list("pk", flat=True)
    page = Paginator(waiting, PAGE_SIZE).get_page(request.GET.get("page"))
    new = [pk for pk in page if pk not in staying][: max(0, PAGE_SIZE - len(staying))]
    owed = [known[key].pk for key in drafted if key in known and key in closed]
    adding = _run_first(InputRequest.objects.filter(pk__in=[*owed, *new]), linked)
    added = [_entry(user, each) for each in within_budget(adding)]
    paging = {"count": page.paginator.count, "page": page.number, "pages": page.paginator.num_pages}
    return JsonResponse({**paging, "added": added, "closed": closed})


def _run_first(requests: QuerySet[InputRequest], run_id: str | None) -> QuerySet[InputRequest]:
    """The webhook's link names a run."""
    return requests.order_by(Case(When(run=run_id, then=0), default=1), "opened_at", "id") if run_id else requests


def _by_key(user: User, keys: list[str]) -> dict[str, InputRequest]:
    if len(keys) > MAX_KEYS:
        raise Invalid(f"Ask about at most {MAX_KEYS} requests at once.")
    wanted = Q(pk__in=[])
    for run_id, _, request_id in (key.rpartition(":") for key in keys):
        wanted |= Q(run=run_id, request_id=request_id)
    return {f"{each.run_id}:{each.request_id}": each for each in answerable_by(user).filter(wanted).defer("data")}


def _entry(user: User, request: InputRequest) -> dict[str, object]:
    run = request.run
    url = run.get_absolute_url() if run.shared or can_control(user, run) else None
    return RequestOut.of(request).model_dump(mode="json", by_alias=True) | {"runUrl": url}
