"""Which process holds which run. Every claim raises the run's epoch, which shuts out whoever held it before."""

from collections import Counter, deque
from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Count, F, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from studio.runs.driving.presence import Presence, forget
from studio.runs.models import ACTIVE, Run, Status

FORGOTTEN_AFTER = timedelta(minutes=10)
MAX_DEATHS = 3
_CLAIMING_LOCK = int.from_bytes(b"claims")


def release(runs: QuerySet[Run], since: datetime, *, died: bool) -> None:
    """Leave the runs for any driver to take up."""
    runs.exclude(driver="").update(
        driver="", epoch=F("epoch") + 1, interrupted_at=since, deaths=F("deaths") + int(died)
    )


def release_from_the_dead(presence: Presence) -> None:
    for driver, last_seen in presence.the_dead().items():
        with transaction.atomic():
            release(Run.objects.filter(status=Status.RUNNING, driver=driver), last_seen, died=True)
            forget(driver)


def claim_next(presence: Presence) -> list[Run]:
    """Claim the waiting runs that the limits have room for, and any that is to be aborted."""
    if not (_waiting().exists() or _to_abort().exists()):
        return []
    presence.beat()
    with transaction.atomic():
        if connection.vendor == "postgresql":  # Limits hold only if claims take turns. On SQLite all writes do.
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_CLAIMING_LOCK])
        return claim(presence, [*_to_abort().values_list("id", flat=True), *_next_in_line()])


def claim(presence: Presence, run_ids: list[str]) -> list[Run]:
    """Those of the runs that nobody holds, with `interrupted_at` as it was."""
    with transaction.atomic():
        free = (_waiting() | _to_abort()).filter(id__in=run_ids).select_related("user").select_for_update(of=["self"])
        runs = list(free)
        for run in runs:
            run.driver, run.epoch, run.status = presence.id, run.epoch + 1, Status.RUNNING
            if run.interrupted_at and _should_wait_for_a_person(run, run.interrupted_at):
                run.stored_controls |= {"pauseRequest": "recovered"}
            claimed = {name: getattr(run, name) for name in ("driver", "epoch", "status", "stored_controls")}
            Run.objects.filter(id=run.id).update(**claimed, interrupted_at=None)
    return runs


def _should_wait_for_a_person(run: Run, interrupted_at: datetime) -> bool:
    return run.deaths >= MAX_DEATHS or timezone.now() - interrupted_at > FORGOTTEN_AFTER


def _waiting() -> QuerySet[Run]:
    return Run.objects.filter(status__in=ACTIVE, driver="").order_by()


def _to_abort() -> QuerySet[Run]:
    """A run that paused just as it was being aborted."""
    return Run.objects.filter(abort_requested=True, status=Status.PAUSED).order_by()


def _next_in_line() -> list[str]:
    """Each free slot goes to the user with the fewest runs going, and to their oldest run."""
    held = Run.objects.filter(status=Status.RUNNING).exclude(driver="").order_by()
    going = Counter(dict(held.values_list("user").annotate(Count("id"))))
    lines: dict[int, deque[tuple[datetime, str]]] = {}
    in_line = _waiting().annotate(place=Window(RowNumber(), partition_by="user", order_by="created_at"))
    front = in_line.filter(place__lte=settings.RUNS_AT_ONCE_PER_USER).order_by("created_at")
    for user, created_at, run_id in front.values_list("user", "created_at", "id"):
        lines.setdefault(user, deque()).append((created_at, run_id))
    chosen = []
    for _ in range(settings.RUNS_AT_ONCE - going.total()):
        eligible = [user for user, line in lines.items() if line and going[user] < settings.RUNS_AT_ONCE_PER_USER]
        if not eligible:
            break
        user = min(eligible, key=lambda user: (going[user], lines[user][0]))
        going[user] += 1
        chosen.append(lines[user].popleft()[1])
    return chosen
