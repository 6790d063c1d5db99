"""Ending and deleting the samples that no playground shows any more."""

from contextlib import suppress

from django.db.models import QuerySet

from studio.accounts.models import User
from studio.datasets.library import delete_if_unused
from studio.datasets.models import DatasetVersion
from studio.experiments import controls as experiments
from studio.experiments.models import Experiment
from studio.playground.models import DATASET_NAME, Playground
from studio.refusals import Conflict, NotFound
from studio.runs import controls
from studio.runs.storage.threads import in_database


def abort(experiment: Experiment) -> None:
    """At once, since a column is drawn again and never continued."""
    with suppress(Conflict, NotFound):
        experiments.stop(experiment, experiment.user)
        for run in experiments.open_runs(experiment):
            with suppress(Conflict, NotFound):
                controls.abort(run, experiment.user)


def abort_unshown(user: User) -> None:
    for experiment in _unshown().filter(user=user, status=Experiment.Status.RUNNING):
        abort(experiment)


def delete_unshown() -> None:
    """An experiment whose runs are still ending goes next time."""
    for experiment in _unshown():
        abort(experiment)
        with suppress(Conflict, NotFound):
            experiments.delete(experiment)
    unused = DatasetVersion.objects.filter(dataset=None, name=DATASET_NAME, experiments=None)
    for version in unused.exclude(id__in=Playground.objects.values("inputs")):
        delete_if_unused(version)


def _unshown() -> QuerySet[Experiment]:
    return Experiment.objects.filter(column=None).exclude(playground_id="")


async def clean_up(_driver: object) -> None:
    """A playground goes with its run, however that is deleted."""
    await in_database(delete_unshown)
