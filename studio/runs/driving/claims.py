"""Which process holds which run. Every claim raises the run's epoch, which shuts out whoever held it before."""

from collections import Counter, deque
from collections.abc import Callable
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Count, F, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from runtime.events import FORMAT
from studio.runs.driving.locks import Turn, break_off, transaction_of
from studio.runs.driving.presence import Presence, tidy_after
from studio.runs.models import ACTIVE, Heartbeat, Run, RunQuerySet, Status

FORGOTTEN_AFTER = timedelta(minutes=10)
DEATHS_TO_PAUSE = 3


def held_by(driver: str) -> QuerySet[Run]:
    return Run.objects.filter(status=Status.RUNNING, driver=driver).order_by()


def hand_back(presence: Presence, run_ids: list[str]) -> None:
    """Leave the runs for any driver to take up."""
    with transaction_of(presence.id):
        _release(held_by(presence.id).filter(id__in=run_ids), timezone.now(), died=False)


def put_on_hold(presence: Presence, run: Run, reason: str) -> None:
    """Hand back a run that this process cannot read. It did nothing to the run, so this is no interruption."""
    presence.unreadable_runs.add(run.id)
    with transaction_of(presence.id):
        claimed = held_by(presence.id).filter(id=run.id, epoch=run.epoch)
        claimed.update(driver="", epoch=F("epoch") + 1, interrupted_at=run.interrupted_at, hold_reason=reason)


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
    if not _due(presence):
        return []
    with transaction_of(presence.id, Turn.CLAIMS):
        return _claim(presence, (_waiting(presence) | _to_abort(presence)).filter(id__in=choose(_due(presence))))


def reserve(presence: Presence, run: Run) -> None:
    """A paused run has no holder, so a command reserves its run to get it back when it is resumed."""
    Run.objects.filter(id=run.id).update(reserved_by=presence.id)


def claim_reserved(presence: Presence) -> list[Run]:
    """The command's run, if it has been resumed."""
    resumed = _unheld(presence).filter(reserved_by=presence.id)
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
        Run.objects.filter(id=run.id).update(**claimed, interrupted_at=None, log_format=FORMAT, hold_reason="")
    presence.beat()  # A run whose holder had no heartbeat would never be missed.
    return runs


def _release(runs: QuerySet[Run], since: datetime, *, died: bool) -> None:
    runs.update(driver="", epoch=F("epoch") + 1, interrupted_at=since, crash_count=F("crash_count") + int(died))


def _due(presence: Presence) -> list[str]:
    """The waiting runs that the limits have room for, and any that is to be aborted."""
    return [
        *_to_abort(presence).values_list("id", flat=True),
        *(_next_in_line(presence) if _waiting(presence).exists() else ()),
    ]


def _should_wait_for_a_person(run: Run, interrupted_at: datetime) -> bool:
    return run.crash_count >= DEATHS_TO_PAUSE or timezone.now() - interrupted_at > FORGOTTEN_AFTER


def _readable(presence: Presence) -> RunQuerySet:
    return Run.objects.in_known_format().exclude(id__in=presence.unreadable_runs).order_by()


def _unheld(presence: Presence) -> QuerySet[Run]:
    return _readable(presence).filter(status__in=ACTIVE, driver="")


def _waiting(presence: Presence) -> QuerySet[Run]:
    return _unheld(presence).exclude(reserved_by__in=Heartbeat.objects.values("driver"))


def _to_abort(presence: Presence) -> QuerySet[Run]:
    """A run that paused just as it was being aborted."""
    return _readable(presence).filter(abort_requested=True, status=Status.PAUSED)


def _next_in_line(presence: Presence) -> list[str]:
    """Each free slot goes to the user with the fewest runs going, and to their oldest run."""
    held = Run.objects.filter(status=Status.RUNNING).exclude(driver="").order_by()
    going = Counter(dict(held.values_list("user").annotate(Count("id"))))
    lines: dict[int, deque[tuple[datetime, str]]] = {}
    in_line = _waiting(presence).annotate(place=Window(RowNumber(), partition_by="user", order_by="created_at"))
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
