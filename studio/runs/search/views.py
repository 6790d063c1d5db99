from typing import get_args

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode
from django.views.decorators.http import require_safe

from studio.accounts.authentication import SignedInRequest
from studio.accounts.models import User
from studio.ladders.models import Ladder
from studio.runs.models import Run, Status
from studio.runs.search.excerpts import rows_of
from studio.runs.search.queries import MAX_SELECTED_RUNS, RunFilter, RunQuery, StatusFilter, find_runs, matching_runs
from studio.web.inputs import read_filter

MAX_SUGGESTIONS = 200


@require_safe
def run_list(request: SignedInRequest) -> HttpResponse:
    user = request.user
    query, error = read_filter(request, RunQuery)
    runs, cursor = find_runs(user, query)
    filters = query.model_dump(mode="json", include=set(RunFilter.model_fields), exclude_none=True)
    selected = [run.id for run in runs] if filters else []
    if filters and (query.cursor or cursor):  # Otherwise the page holds them all, and the search need not run again.
        selected = list(matching_runs(user, query).values_list("id", flat=True)[: MAX_SELECTED_RUNS + 1])
    context = {
        "selection": urlencode({"run": selected[:MAX_SELECTED_RUNS]}, doseq=True),
        "selection_cut_to": MAX_SELECTED_RUNS if len(selected) > MAX_SELECTED_RUNS else None,
        "rows": rows_of(runs, (query.q or "").strip()),
        "cursor": cursor,
        "query": query,
        "error": error,
        "filters": urlencode(filters),
        "narrowed": filters.keys() - {"q", "status", "starred", "tag", "rating", "warnings", "trigger", "experiment"},
        "paused": Run.objects.managed_by(user).outside_experiments().filter(status=Status.PAUSED).count(),
        "statuses": get_args(StatusFilter),
        "ladders": Ladder.objects.filter(owner=user).order_by("name").values_list("name", flat=True)[:MAX_SUGGESTIONS],
        "users": User.objects.order_by("username").values_list("username", flat=True)[:MAX_SUGGESTIONS],
    }
    return render(request, "runs/list.html", context)
