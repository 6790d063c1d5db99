"""Telling the run that crashes its process from the runs that were only beside it.

A run that has been in two crashes is a suspect. A process takes suspects back one at a time, each for a
probation in which no other suspect starts. Only a crash that points at one run counts against it.
"""

from datetime import datetime, timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from studio.runs.models import Run

CRASHES_BEFORE_PROBATION = 2
CRASHES_BEFORE_PAUSE = 3
CRASHES_BEFORE_FAILURE = 10
"""Pausing a run takes reading its log, and that may be what kills the process."""
PROBATION_SECONDS = (5, 20, 80, 320, 1280)
"""Longer after each further crash, so that a run which is slow to crash is also caught alone."""

SUSPECT = Q(crash_count__gte=CRASHES_BEFORE_PROBATION)


def count(held: QuerySet[Run], at: datetime) -> None:
    """Record the crash of the process that held these runs."""
    runs = list(held.only("crash_count", "probation_started_at"))
    suspects = [run for run in runs if _is_suspect(run)]
    if len(runs) == 1 or (len(suspects) == 1 and _is_on_probation(suspects[0], at)):
        held.filter(id=(suspects or runs)[0].id).update(crashes_caused=F("crashes_caused") + 1)
    held.update(crash_count=F("crash_count") + 1)


def admitted(suspects: list[str], driver: str) -> str | None:
    """Which of the waiting suspects may join that driver's runs."""
    now = timezone.now()
    if not suspects or any(_is_on_probation(run, now) for run in Run.objects.held_by(driver).filter(SUSPECT)):
        return None
    # The suspect that had joined last before a crash is the likeliest cause, and the others are spared if it is.
    likeliest = Run.objects.filter(id__in=suspects).order_by(
        F("probation_started_at").desc(nulls_last=True), "created_at"
    )
    return likeliest.values_list("id", flat=True).first()


def note_claim(run: Run) -> None:
    """Begin a suspect's probation. The caller stores the run."""
    run.probation_started_at = timezone.now() if _is_suspect(run) else None
    if not run.crash_count:  # A person has resumed it since.
        run.crashes_caused = 0


def _is_suspect(run: Run) -> bool:
    return run.crash_count >= CRASHES_BEFORE_PROBATION


def _is_on_probation(run: Run, at: datetime) -> bool:
    seconds = PROBATION_SECONDS[min(run.crash_count - CRASHES_BEFORE_PROBATION, len(PROBATION_SECONDS) - 1)]
    return run.probation_started_at is not None and at < run.probation_started_at + timedelta(seconds=seconds)
