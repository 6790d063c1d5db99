"""Deleting old runs. Their trace files go with them, and their costs stay in the totals."""

from datetime import timedelta

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from studio.runs.models import ACTIVE, ENDED, Run
from studio.runs.storage.deleting import delete_runs, reclaim_space

RUNS_AT_ONCE = 50


def ended_before(age: timedelta) -> QuerySet[Run]:
    """A queued, running or paused run is never old."""
    return Run.objects.filter(status__in=ENDED, ended_at__lt=timezone.now() - age)


def prune(runs: QuerySet[Run], *, thorough: bool = True) -> int:
    """How many were deleted. It takes a few at a time, so that live runs can commit in between."""
    ids = runs.select_for_update(of=["self"]).values_list("id", flat=True)
    deleted = 0
    while count := delete_runs(lambda: list(ids[:RUNS_AT_ONCE])):
        deleted += count
    if deleted or thorough:
        reclaim_space(deleted, at_any_cost=thorough)
    return deleted


def apply_retention() -> int:
    """Nobody asked for these to go now, so a run that was imported lately or is being replayed stays."""
    if settings.RETENTION_DAYS is None:
        return 0
    age = timedelta(days=settings.RETENTION_DAYS)
    expired = ended_before(age).filter(starred=False).exclude(origin__imported_at__gte=timezone.now() - age)
    return prune(expired.exclude(children__status__in=ACTIVE), thorough=False)
