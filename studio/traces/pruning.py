"""Deleting old runs. Their trace files go with them, and their costs stay in the totals."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from studio.runs.models import ENDED, Run

RUNS_AT_ONCE = 50


def ended_before(age: timedelta) -> QuerySet[Run]:
    """A queued, running or paused run is never old."""
    return Run.objects.filter(status__in=ENDED, ended_at__lt=timezone.now() - age)


def prune(runs: QuerySet[Run]) -> int:
    """How many were deleted. It takes a few at a time, so that live runs can commit in between."""
    deleted = 0
    while True:
        with transaction.atomic():
            ids = list(runs.select_for_update().values_list("id", flat=True)[:RUNS_AT_ONCE])
            Run.objects.filter(id__in=ids).only("id").delete()
        if not ids:
            return deleted
        deleted += len(ids)
