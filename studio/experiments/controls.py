"""Finding, stopping, continuing, retrying and deleting experiments."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from studio.accounts.models import User
from studio.datasets.library import delete_if_unused
from studio.experiments.models import Experiment, Score, Trial
from studio.refusals import Conflict, NotFound
from studio.runs import controls
from studio.runs.models import ACTIVE, Run, Status
from studio.traces.pruning import prune

RUNNING, STOPPED, COMPLETED = Experiment.Status
_MARKED = "marked"


def find_experiment(user: User, id: str) -> Experiment:
    if found := Experiment.objects.managed_by(user).select_related("user", "dataset").filter(id=id).first():
        return found
    raise NotFound("There is no experiment with that id, or it is someone else's.")


def open_runs(experiment: Experiment) -> QuerySet[Run]:
    return Run.objects.filter(id__in=experiment.open_runs.values("run")).select_related("user").order_by("id")


def stop(experiment: Experiment, user: User, reason: str = "") -> None:
    """Its runs pause after the step in progress, so continuing repeats nothing."""
    with _locked(experiment) as current:
        if current.status == COMPLETED:
            raise Conflict("This experiment has already completed.")
        if current.status == RUNNING:
            end(current, STOPPED, reason or f"{user} stopped it.")
        for run in open_runs(current).filter(status__in=ACTIVE):
            with suppress(NotFound):
                controls.request_pause(run, user)


def end(experiment: Experiment, status: Experiment.Status, reason: str = "") -> None:
    experiment.status, experiment.stop_reason, experiment.ended_at = status, reason, timezone.now()
    experiment.save(update_fields=["status", "stop_reason", "ended_at"])


def resume(experiment: Experiment, max_spend: Decimal | None = None) -> None:
    with reopened(experiment) as before:
        if before == COMPLETED:
            raise Conflict("This experiment has completed, so there is nothing to continue.")
        if max_spend is not None:
            Experiment.objects.filter(id=experiment.id).update(max_spend=max_spend)


def retry_errors(experiment: Experiment) -> None:
    """A scorer's error is scored again. Any other gets a new run, which shares the calls that the old one finished."""
    with reopened(experiment):
        done = experiment.trials.filter(status=Trial.Status.DONE)
        errors = Score.objects.filter(trial__experiment=experiment, value=None)
        # Marked first, since a round may be holding the scores of a trial that was already being scored.
        count = done.filter(id__in=errors.values("trial")).update(status=_MARKED)
        errors.filter(trial__status=_MARKED).delete()
        experiment.trials.filter(status=_MARKED).update(status=Trial.Status.SCORING)
        afresh = {"run": None, "error": "", "note": "", "cost_usd": 0, "duration_ms": None}
        count += done.exclude(error="").update(status=Trial.Status.PENDING, earlier_run=F("run"), **afresh)
        if not count:
            raise Conflict("This experiment has no errors to retry.")


@contextmanager
def reopened(experiment: Experiment) -> Iterator[str]:
    """Gives its status. Unless the block raises, the experiment then runs again."""
    with _locked(experiment) as current:
        yield current.status
        running = {"status": RUNNING, "stop_reason": "", "ended_at": None, "needs_scheduler": True}
        Experiment.objects.filter(id=current.id).update(**running)
        # The scheduler resumes other pauses, and takes this one for a reason to stop.
        for run in open_runs(current).filter(status=Status.PAUSED, pause_reason="blocked"):
            controls.resume_paused(run, run.user)


def delete(experiment: Experiment) -> None:
    """With its runs. Their costs stay in the totals."""
    with _locked(experiment) as current:
        if current.status == RUNNING:
            raise Conflict("This experiment is running. Stop it first.")
        if open_runs(current).filter(status__in=ACTIVE).exists():
            raise Conflict("Some trials are still finishing a step. Try again in a moment.")
        dataset = current.dataset
    prune(Run.objects.filter(experiment_id=experiment.id).exclude(status__in=ACTIVE), thorough=False)
    with transaction.atomic():
        Experiment.objects.filter(id=experiment.id).delete()
        delete_if_unused(dataset)


@contextmanager
def _locked(experiment: Experiment) -> Iterator[Experiment]:
    with transaction.atomic():
        if (current := Experiment.objects.locked().filter(id=experiment.id).first()) is None:
            raise NotFound("This experiment has been deleted.")
        yield current
