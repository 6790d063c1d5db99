from django.http import StreamingHttpResponse
from django.utils.text import slugify
from ninja import Query, Router, Status

from runtime.experiments.plan import Plan
from studio.accounts.authentication import SignedInRequest
from studio.experiments import controls, export, listing, results, schemas, starting
from studio.experiments.controls import find_experiment
from studio.experiments.models import Experiment
from studio.experiments.schemas import ExperimentOut
from studio.web.concurrency import limited_per_user
from studio.web.downloads import download

router = Router(tags=["Experiments"], by_alias=True)

_SAME_CAP = schemas.ContinueRequest()


@router.post("/experiments", response={201: ExperimentOut})
@limited_per_user
def start_experiment(request: SignedInRequest, body: Plan) -> Status[ExperimentOut]:
    """Every case is checked first. It then answers at once, and the results fill in."""
    return Status(201, results.summary(starting.draft(request.user, body).start()))


@router.get("/experiments", response=schemas.ExperimentsOut)
def list_experiments(request: SignedInRequest, query: Query[schemas.ExperimentsQuery]) -> schemas.ExperimentsOut:
    """Newest first. An operator sees every user's."""
    found = Experiment.objects.managed_by(request.user).listed().select_related("user").prefetch_related("dataset")
    page = list(found[query.offset : query.offset + query.limit + 1])
    return schemas.ExperimentsOut(
        experiments=list(map(results.brief, page[: query.limit])), more=len(page) > query.limit
    )


@router.post("/experiments/preview", response=schemas.PlanPreview)
@limited_per_user
def preview_experiment(request: SignedInRequest, body: Plan) -> schemas.PlanPreview:
    """Checks a plan, and says how many trials it has and what they can cost at most. Nothing is stored."""
    return starting.draft(request.user, body).preview()


@router.get("/experiments/{id}", response=ExperimentOut)
@limited_per_user
def read_experiment(request: SignedInRequest, id: str) -> ExperimentOut:
    return results.summary(find_experiment(request.user, id))


@router.delete("/experiments/{id}", response={204: None})
@limited_per_user
def delete_experiment(request: SignedInRequest, id: str) -> Status[None]:
    """With its runs. Their costs stay in the totals."""
    controls.delete(find_experiment(request.user, id))
    return Status(204, None)


@router.get("/experiments/{id}/trials", response=schemas.TrialsOut)
@limited_per_user
def list_trials(request: SignedInRequest, id: str, query: Query[schemas.TrialsQuery]) -> schemas.TrialsOut:
    """By case, repeat and variant, for the cases that have begun. A page of long answers is shorter than `limit`."""
    return listing.trials_page(find_experiment(request.user, id), query)


@router.get("/experiments/{id}/cases", response=schemas.CasesOut)
@limited_per_user
def list_case_results(request: SignedInRequest, id: str, query: Query[schemas.CasesQuery]) -> schemas.CasesOut:
    """The grid of cases by variants. A page of cases with many trials is shorter than `limit`."""
    return listing.cases_page(find_experiment(request.user, id), query)


@router.get("/experiments/{id}/csv")
def download_results(request: SignedInRequest, id: str) -> StreamingHttpResponse:
    """A row for each trial, with its case's columns. A cell that could run as a formula gets an apostrophe in front."""
    experiment = find_experiment(request.user, id)
    filename = f"{slugify(experiment.name, allow_unicode=True)[:60] or 'experiment'}-results.csv"
    return download(request, export.as_csv(experiment), filename, "text/csv; charset=utf-8")


@router.post("/experiments/{id}/stop", response=ExperimentOut)
def stop_experiment(request: SignedInRequest, id: str) -> ExperimentOut:
    """No further step starts. The calls in flight finish, and are kept."""
    controls.stop(find_experiment(request.user, id), request.user)
    return results.summary(find_experiment(request.user, id))


@router.post("/experiments/{id}/continue", response=ExperimentOut)
def continue_experiment(request: SignedInRequest, id: str, body: schemas.ContinueRequest = _SAME_CAP) -> ExperimentOut:
    controls.resume(find_experiment(request.user, id), body.max_spend)
    return results.summary(find_experiment(request.user, id))


@router.post("/experiments/{id}/retry", response=ExperimentOut)
def retry_errors(request: SignedInRequest, id: str) -> ExperimentOut:
    """Run or score again only what ended in an error. A stopped experiment also continues."""
    controls.retry_errors(find_experiment(request.user, id))
    return results.summary(find_experiment(request.user, id))


@router.post("/experiments/{id}/scorers", response=ExperimentOut)
@limited_per_user
def add_scorers(request: SignedInRequest, id: str, body: schemas.ScorersRequest) -> ExperimentOut:
    """Score a completed experiment's answers in more ways, without running its ladders again."""
    starting.add_scorers(find_experiment(request.user, id), body.scorers)
    return results.summary(find_experiment(request.user, id))
