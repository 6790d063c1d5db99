"""The list of experiments, and the results of one."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from studio.accounts.authentication import SignedInRequest
from studio.experiments import results
from studio.experiments.controls import find_experiment
from studio.experiments.models import Experiment
from studio.web.concurrency import limited_per_user

PER_PAGE = 25


@require_safe
def show_experiments(request: SignedInRequest) -> HttpResponse:
    found = (
        Experiment.objects.managed_by(request.user)
        .listed()
        .select_related("user")
        .prefetch_related("dataset")
        .defer("plan")
    )
    page = Paginator(found, PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "experiments/list.html", {"page": page, "experiments": list(map(results.brief, page))})


@require_safe
@limited_per_user
def show_experiment(request: SignedInRequest, id: str) -> HttpResponse:
    experiment = find_experiment(request.user, id)
    if experiment.playground_id and experiment.user_id == request.user.pk:
        return redirect("playground:playground", experiment.playground_id)
    summary, version = results.summary(experiment), experiment.dataset
    context = {
        "experiment": summary,
        "data": summary.model_dump(mode="json", by_alias=True),
        "dataset_reference": str(version) if version.dataset_id and version.owner_id == request.user.pk else None,
    }
    return render(request, "experiments/results.html", context)
