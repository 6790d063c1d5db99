"""Which process holds which run. Every claim raises the run's epoch, which shuts out whoever held it before."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Count, F, Q, QuerySet, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from runtime.events import FORMAT
from studio.runs.driving import crashes
from studio.runs.driving.heartbeats import DriverProcess, remove_lock_file
from studio.runs.driving.locks import AdvisoryLock, driver_transaction, terminate_transaction
from studio.runs.models import ACTIVE, Heartbeat, Run, RunQuerySet, Status, Trigger

PAUSE_IF_INTERRUPTED_FOR = timedelta(minutes=10)
SHARE_FOR_TRIALS = 0.75

Queues = dict[int, deque[tuple[datetime, str]]]
"""By user, when each waiting run was made, and its id."""


def held_by(driver: str) -> QuerySet[Run]:
    return Run.objects.filter(status=Status.RUNNING, driver=driver).order_by()


def release(process: DriverProcess, run_ids: list[str]) -> None:
    """Leave the runs for any driver to claim."""
    with driver_transaction(process.id):
        _clear_holder(held_by(process.id).filter(id__in=run_ids), timezone.now())


def put_on_hold(process: DriverProcess, run: Run, reason: str) -> None:
    """Hand back a run that this process cannot read. It did nothing to the run, so this is no interruption."""
    process.unreadable_runs.add(run.id)
    with driver_transaction(process.id):
        claimed = held_by(process.id).filter(id=run.id, epoch=run.epoch)
        claimed.update(driver="", epoch=F("epoch") + 1, interrupted_at=run.interrupted_at, hold_reason=reason)


def leave(process: DriverProcess) -> None:
    process.close()
    with driver_transaction(process.id):
        Heartbeat.objects.filter(driver=process.id).delete()
        _clear_holder(held_by(process.id), timezone.now())
    remove_lock_file(process.id)


def recover_crashed_runs(process: DriverProcess) -> None:
    dead = process.find_dead()
    for beat in dead:
        terminate_transaction(beat.driver)
    for beat in dead:
        unchanged = Heartbeat.objects.filter(driver=beat.driver, seen_at__lt=beat.seen_at + timedelta(seconds=1))
        with driver_transaction(process.id):
            if not unchanged.delete()[0]:
                continue  # It has just woken, or another driver was quicker.
            crashes.count(held_by(beat.driver), beat.seen_at)
            _clear_holder(held_by(beat.driver), beat.seen_at)
        remove_lock_file(beat.driver)


def claim_next(process: DriverProcess, choose: Callable[[list[str]], list[str]]) -> list[Run]:
    """Claim those that `choose` picks of the runs that are due. They come with `interrupted_at` as it was."""
    claimable = _waiting(process) | _to_abort(process)
    process.saw_waiting_runs = _waiting(process).exists()
    if process.saw_waiting_runs:
        _excuse_waiting_suspects(process)
    if not _due(process):
        return []
    with driver_transaction(process.id, AdvisoryLock.CLAIMS):
        claimed = _claim(process, claimable.filter(id__in=choose(_due(process))))
        process.saw_waiting_runs = _waiting(process).exists()
        return claimed


def reserve(process: DriverProcess, run: Run) -> None:
    """A paused run has no holder, so a command reserves its run to get it back when it is resumed."""
    Run.objects.filter(id=run.id).update(reserved_by=process.id)


def claim_reserved(process: DriverProcess) -> list[Run]:
    """The command's run, if it has been resumed."""
    resumed = _unheld(process).filter(reserved_by=process.id)
    if not resumed.exists():
        return []
    with driver_transaction(process.id):
        return _claim(process, resumed)


def _claim(process: DriverProcess, free: QuerySet[Run]) -> list[Run]:
    runs = list(free.select_related("user").select_for_update(of=["self"]))
    for run in runs:
        run.driver, run.epoch, run.status = process.id, run.epoch + 1, Status.RUNNING
        crashes.note_claim(run)
        if run.interrupted_at and _should_pause(run, run.interrupted_at):
            run.stored_controls |= {"pauseRequest": "recovered"}
        columns = ("driver", "epoch", "status", "stored_controls", "crashes_caused", "trial_started_at")
        claimed = {name: getattr(run, name) for name in columns}
        Run.objects.filter(id=run.id).update(**claimed, interrupted_at=None, log_format=FORMAT, hold_reason="")
    process.beat()  # A run whose holder had no heartbeat would never be recovered.
    return runs


def _clear_holder(runs: QuerySet[Run], since: datetime) -> None:
    runs.update(driver="", epoch=F("epoch") + 1, interrupted_at=since)


def _excuse_waiting_suspects(process: DriverProcess) -> None:
    """Waiting for a trial is not being without a process, and must not end in a pause."""
    now = timezone.now()
    waiting = _waiting(process).filter(
        crashes.SUSPECT, interrupted_at__range=(now - PAUSE_IF_INTERRUPTED_FOR, now - timedelta(minutes=1))
    )
    if waiting.exists():
        with driver_transaction(process.id):
            waiting.update(interrupted_at=now)


def _due(process: DriverProcess) -> list[str]:
    """The waiting runs that the limits have room for, and any that is to be aborted."""
    return [
        *_to_abort(process).values_list("id", flat=True),
        *(_next_in_queue(process) if process.saw_waiting_runs else ()),
    ]


def _should_pause(run: Run, interrupted_at: datetime) -> bool:
    too_late = timezone.now() - interrupted_at > PAUSE_IF_INTERRUPTED_FOR
    return too_late or run.crashes_caused >= crashes.CRASHES_BEFORE_PAUSE


def _readable(process: DriverProcess) -> RunQuerySet:
    return Run.objects.in_known_format().exclude(id__in=process.unreadable_runs).order_by()


def _unheld(process: DriverProcess) -> QuerySet[Run]:
    return _readable(process).filter(status__in=ACTIVE, driver="")


def _waiting(process: DriverProcess) -> QuerySet[Run]:
    return _unheld(process).exclude(reserved_by__in=Heartbeat.objects.values("driver"))


def _to_abort(process: DriverProcess) -> QuerySet[Run]:
    """A run that paused just as it was being aborted."""
    return _readable(process).filter(abort_requested=True, status=Status.PAUSED)


def _next_in_queue(process: DriverProcess) -> list[str]:
    """Each free slot goes to the user with the fewest runs in progress, and to their oldest run.

    An experiment's runs come after all others, and leave a quarter of the slots free for those.
    """
    held = Run.objects.filter(status=Status.RUNNING).exclude(driver="").order_by()
    running = Counter(dict(held.values_list("user").annotate(Count("id"))))
    full = [user for user, count in running.items() if count >= settings.RUNS_AT_ONCE_PER_USER]
    admitted = crashes.admitted(_waiting(process).exclude(user__in=full), beside=held_by(process.id))
    queued = admitted.annotate(is_trial=Q(trigger=Trigger.EXPERIMENT))
    ranked = queued.annotate(place=Window(RowNumber(), partition_by=["user", "is_trial"], order_by="created_at"))
    front = ranked.filter(place__lte=settings.RUNS_AT_ONCE_PER_USER).order_by("created_at")
    others: Queues = defaultdict(deque)
    trials: Queues = defaultdict(deque)
    for user, is_trial, created_at, run_id in front.values_list("user", "is_trial", "created_at", "id"):
        (trials if is_trial else others)[user].append((created_at, run_id))
    return [*_take_turns(others, running, 1), *_take_turns(trials, running, SHARE_FOR_TRIALS)]


def _take_turns(queues: Queues, running: Counter[int], share: float) -> Iterator[str]:
    in_all, per_user = (max(1, int(share * limit)) for limit in (settings.RUNS_AT_ONCE, settings.RUNS_AT_ONCE_PER_USER))
    while running.total() < in_all and (
        eligible := [user for user, queue in queues.items() if queue and running[user] < per_user]
    ):
        user = min(eligible, key=lambda user: (running[user], queues[user][0]))
        running[user] += 1
        yield queues[user].popleft()[1]
