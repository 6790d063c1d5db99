"""The pages that start an experiment, add scorers to one, or give its plan as a file."""

from typing import Any

from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from runtime.experiments.plan import MAX_SCORERS, MAX_VARIANTS, Plan
from studio.accounts.authentication import SignedInRequest
from studio.accounts.models import User
from studio.datasets import library as datasets
from studio.experiments import example, starting
from studio.experiments.controls import find_experiment
from studio.experiments.copying import copy_of
from studio.experiments.forms import PlanForm
from studio.experiments.plan_yaml import as_yaml
from studio.experiments.schemas import ScorersRequest
from studio.ladders import library as ladders
from studio.providers.catalog import catalog, known_models
from studio.web.concurrency import limited_per_user
from studio.web.inputs import validated

EXPERIMENTS_TO_REUSE = 50

page_with_form = require_http_methods(["GET", "HEAD", "POST"])


@page_with_form
@limited_per_user
def new(request: SignedInRequest) -> HttpResponse:
    user = request.user
    if request.method == "POST":
        return redirect(starting.draft(user, _sent(request).plan()).start())
    original = find_experiment(user, request.GET["from"]) if request.GET.get("from") else None
    form, notes = copy_of(user, original) if original else (PlanForm(), [])
    page_data = _choices(user) | {
        "datasets": [{"name": each.name, "version": each.number} for each in datasets.latest_versions(user)],
        "experiments": list(
            user.experiments.filter(playground_id="").values("id", "name", "created_at")[:EXPERIMENTS_TO_REUSE]
        ),
        "form": form.model_copy(update=_named_in_query(request)).model_dump(),
        "maxVariants": MAX_VARIANTS,
        "maxScorers": MAX_SCORERS,
    }
    return render(request, "experiments/new.html", {"page_data": page_data, "original": original, "notes": notes})


@require_POST
@limited_per_user
def preview(request: SignedInRequest) -> HttpResponse:
    return JsonResponse(starting.draft(request.user, _sent(request).plan()).preview().model_dump(mode="json"))


@require_POST
def download_form(request: SignedInRequest) -> HttpResponse:
    return _as_file(_sent(request).plan())


@require_safe
def download(request: SignedInRequest, id: str) -> HttpResponse:
    """The plan as it was asked for, with any scorers that were added since."""
    experiment = find_experiment(request.user, id)
    scorers = [scorer.definition for scorer in experiment.scorers.all()]
    return _as_file(Plan.model_validate_json(experiment.plan).model_copy(update={"scorers": scorers}))


@page_with_form
@limited_per_user
def add_scorers(request: SignedInRequest, id: str) -> HttpResponse:
    experiment = find_experiment(request.user, id)
    if request.method == "POST":
        starting.add_scorers(
            experiment, validated(ScorersRequest, {"scorers": _sent(request).written_scorers()}).scorers
        )
        return redirect(experiment)
    names = list(experiment.scorers.values_list("name", flat=True))
    page_data = _choices(request.user) | {
        "table": {"columns": experiment.dataset.columns, "sample": experiment.dataset.cases(0, 1)[0]},
        "input": experiment.input_column,
        "taken": names,
        "maxScorers": MAX_SCORERS - len(names),
    }
    return render(request, "experiments/scorers.html", {"experiment": experiment, "page_data": page_data})


@require_POST
@limited_per_user
def start_example(request: SignedInRequest) -> HttpResponse:
    return redirect(example.start(request.user))


def _sent(request: SignedInRequest) -> PlanForm:
    return PlanForm.read(request.POST.get("rows", ""))


def _named_in_query(request: SignedInRequest) -> dict[str, str]:
    """In the spelling that the form's lists have."""
    named = {}
    if wanted := request.GET.get("dataset"):
        table = datasets.find_dataset(request.user, wanted)
        named["dataset"] = str(table) if "@" in wanted else table.name
    if wanted := request.GET.get("ladder"):
        version = ladders.find_version(request.user, wanted)
        is_pinned = "@" in wanted.rpartition("/")[2]
        named["ladder"] = version.version_id if is_pinned else version.ladder.ladder_id
    return named


def _choices(user: User) -> dict[str, Any]:
    """The user's own work comes before the unedited examples."""
    versions = sorted(
        ladders.latest_versions(user), key=lambda each: (each.ladder.from_example, each.ladder.owner != user)
    )
    return {
        "ladders": [{"id": each.ladder.ladder_id, "title": each.title, "version": each.number} for each in versions],
        "defaultModel": catalog().default,
        "models": known_models(catalog()) if user.is_operator else [],
    }


def _as_file(plan: Plan) -> HttpResponse:
    disposition = content_disposition_header(as_attachment=True, filename=f"{slugify(plan.name) or 'plan'}.yaml")
    return HttpResponse(as_yaml(plan), "application/yaml; charset=utf-8", headers={"Content-Disposition": disposition})
