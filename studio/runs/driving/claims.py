"""Which process holds which run. Every claim raises the run's epoch, which shuts out whoever held it before."""

from collections import Counter, deque
from collections.abc import Callable
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Count, F, QuerySet, Value, Window
from django.db.models.functions import Concat, RowNumber
from django.utils import timezone

from studio.runs.driving.locks import Turn, break_off, transaction_of
from studio.runs.driving.presence import Presence, tidy_after
from studio.runs.models import ACTIVE, Heartbeat, Run, Status

FORGOTTEN_AFTER = timedelta(minutes=10)
DEATHS_TO_PAUSE = 3
RUN_PREFIX = "run_"


def held_by(driver: str) -> QuerySet[Run]:
    return Run.objects.filter(status=Status.RUNNING, driver=driver).order_by()


def hand_back(presence: Presence, run_ids: list[str]) -> None:
    """Leave the runs for any driver to take up."""
    with transaction_of(presence.id):
        _release(held_by(presence.id).filter(id__in=run_ids), timezone.now(), died=False)


def leave(presence: Presence) -> None:
    presence.close()
    with transaction_of(presence.id):
        Heartbeat.objects.filter(driver=presence.id).delete()
        _release(held_by(presence.id), timezone.now(), died=False)
    tidy_after(presence.id)


def release_from_the_dead(presence: Presence) -> None:
    dead = presence.the_dead()
    for beat in dead:
        break_off(beat.driver)
    for beat in dead:
        unchanged = Heartbeat.objects.filter(driver=beat.driver, seen_at__lt=beat.seen_at + timedelta(seconds=1))
        with transaction_of(presence.id):
            if not unchanged.delete()[0]:
                continue  # It has just woken, or another driver was quicker.
            _release(held_by(beat.driver), beat.seen_at, died=True)
        tidy_after(beat.driver)


def claim_next(presence: Presence, choose: Callable[[list[str]], list[str]]) -> list[Run]:
    """Claim those that `choose` picks of the runs that are due. They come with `interrupted_at` as it was."""
    if not _due():
        return []
    with transaction_of(presence.id, Turn.CLAIMS):
        return _claim(presence, (_waiting() | _to_abort()).filter(id__in=choose(_due())))


def reserve(run: Run) -> Presence:
    """A paused run has no holder. A command keeps others off it with a second heartbeat, under the run's own name."""
    reservation = Presence(is_command=True, id=run.id.removeprefix(RUN_PREFIX))
    reservation.beat()
    return reservation


def claim_reserved(presence: Presence, reservation: Presence) -> list[Run]:
    """The command's run, if it has been resumed."""
    reservation.beat_if_due()
    resumed = _unheld().filter(id=RUN_PREFIX + reservation.id)
    if not resumed.exists():
        return []
    with transaction_of(presence.id):
        return _claim(presence, resumed)


def _claim(presence: Presence, free: QuerySet[Run]) -> list[Run]:
    runs = list(free.select_related("user").select_for_update(of=["self"]))
    for run in runs:
        run.driver, run.epoch, run.status = presence.id, run.epoch + 1, Status.RUNNING
        if run.interrupted_at and _should_wait_for_a_person(run, run.interrupted_at):
            run.stored_controls |= {"pauseRequest": "recovered"}
        claimed = {name: getattr(run, name) for name in ("driver", "epoch", "status", "stored_controls")}
        Run.objects.filter(id=run.id).update(**claimed, interrupted_at=None)
    presence.beat()  # A run whose holder had no heartbeat would never be missed.
    return runs


def _release(runs: QuerySet[Run], since: datetime, *, died: bool) -> None:
    runs.update(driver="", epoch=F("epoch") + 1, interrupted_at=since, deaths=F("deaths") + int(died))


def _due() -> list[str]:
    """The waiting runs that the limits have room for, and any that is to be aborted."""
    return [*_to_abort().values_list("id", flat=True), *(_next_in_line() if _waiting().exists() else ())]


def _should_wait_for_a_person(run: Run, interrupted_at: datetime) -> bool:
    return run.deaths >= DEATHS_TO_PAUSE or timezone.now() - interrupted_at > FORGOTTEN_AFTER


def _unheld() -> QuerySet[Run]:
    return Run.objects.filter(status__in=ACTIVE, driver="").order_by()


def _waiting() -> QuerySet[Run]:
    return _unheld().exclude(id__in=Heartbeat.objects.values(reserved=Concat(Value(RUN_PREFIX), "driver")))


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
