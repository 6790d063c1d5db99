"""Which process holds which run. Every claim raises the run's epoch, which shuts out whoever held it before."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from runtime.events import FORMAT
from studio import sql
from studio.accounts.models import User
from studio.runs.driving import crashes
from studio.runs.driving.heartbeats import DriverProcess, remove_lock_file
from studio.runs.driving.locks import AdvisoryLock, driver_transaction, terminate_transaction
from studio.runs.driving.queue import TO_ABORT, UNHELD, Queue
from studio.runs.models import ACTIVE, Heartbeat, Run, Status

PAUSE_IF_INTERRUPTED_FOR = timedelta(minutes=10)
HELD_BY = "status = 'running' AND driver = %s"
"""`Run.objects.held_by`, for plain SQL."""

Claim = tuple[str, int]
"""A run's id and epoch."""


def aborts_requested(driver: str) -> dict[Claim, bool]:
    """For each run that the driver holds."""
    rows = sql.rows(f"SELECT id, epoch, abort_requested FROM runs_run WHERE {HELD_BY}", driver)
    return {(run_id, epoch): abort for run_id, epoch, abort in rows}


def release(process: DriverProcess, run_ids: list[str]) -> None:
    """Leave the runs for any driver to claim."""
    with driver_transaction(process.id):
        _clear_holder(Run.objects.held_by(process.id).filter(id__in=run_ids), timezone.now())


def put_on_hold(process: DriverProcess, run: Run, reason: str) -> None:
    """Hand back a run that this process cannot read. It did nothing to the run, so this is no interruption."""
    process.unreadable_runs.add(run.id)
    with driver_transaction(process.id):
        claimed = Run.objects.held_by(process.id).filter(id=run.id, epoch=run.epoch)
        claimed.update(driver="", epoch=F("epoch") + 1, interrupted_at=run.interrupted_at, hold_reason=reason)


def leave(process: DriverProcess) -> None:
    process.close()
    with driver_transaction(process.id):
        Heartbeat.objects.filter(driver=process.id).delete()
        _clear_holder(Run.objects.held_by(process.id), timezone.now())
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
            crashes.count(Run.objects.held_by(beat.driver), beat.seen_at)
            _clear_holder(Run.objects.held_by(beat.driver), beat.seen_at)
        remove_lock_file(beat.driver)


def claim_next(process: DriverProcess, choose: Callable[[list[str]], list[str]]) -> list[Run]:
    """Claim those that `choose` picks of the runs that are due. They come with `interrupted_at` as it was."""
    queue = Queue(process)
    process.saw_waiting_runs = queue.may_hold_more([])
    if queue.may_hold_suspects:
        _excuse_waiting_suspects(process)
    if not queue.due:
        return []
    with driver_transaction(process.id, AdvisoryLock.CLAIMS):
        queue = Queue(process)
        claimed = _claim(process, choose(queue.due))
        process.saw_waiting_runs = queue.may_hold_more([run.id for run in claimed])
        return claimed


def reserve(process: DriverProcess, run: Run) -> None:
    """A paused run has no holder, so a command reserves its run to get it back when it is resumed."""
    Run.objects.filter(id=run.id).update(reserved_by=process.id)


def claim_reserved(process: DriverProcess) -> list[Run]:
    """The command's run, if it has been resumed."""
    resumed = list(_unheld(process).filter(reserved_by=process.id).values_list("id", flat=True))
    if not resumed:
        return []
    with driver_transaction(process.id):
        return _claim(process, resumed)


def _claim(process: DriverProcess, run_ids: list[str]) -> list[Run]:
    """Those of the runs that are still free once they are locked."""
    free = f"(({UNHELD}) OR ({TO_ABORT})) AND log_format <= {FORMAT}"
    runs = sql.objects(Run, f"{sql.among('id', run_ids)} AND {free}", *run_ids, lock="FOR UPDATE")
    user_ids = {run.user_id for run in runs}
    users = {user.pk: user for user in sql.objects(User, sql.among("id", user_ids), *user_ids)}
    for run in runs:
        run.user, run.driver, run.epoch, run.status = users[run.user_id], process.id, run.epoch + 1, Status.RUNNING
        crashes.note_claim(run)
        if run.interrupted_at and _should_pause(run, run.interrupted_at):
            run.stored_controls |= {"pauseRequest": "recovered"}
        columns = ("driver", "epoch", "status", "stored_controls", "crashes_caused", "probation_started_at")
        claimed = {name: getattr(run, name) for name in columns}
        sql.update(Run, claimed | {"interrupted_at": None, "log_format": FORMAT, "hold_reason": ""}, id=run.id)
    process.keep_heartbeat()  # A run whose holder had no heartbeat would never be recovered.
    return runs


def _clear_holder(runs: QuerySet[Run], since: datetime) -> None:
    runs.update(driver="", epoch=F("epoch") + 1, interrupted_at=since)


def _excuse_waiting_suspects(process: DriverProcess) -> None:
    """Waiting for probation is not being without a process, and must not end in a pause."""
    now = timezone.now()
    unreserved = _unheld(process).exclude(reserved_by__in=Heartbeat.objects.values("driver"))
    waiting = unreserved.filter(
        crashes.SUSPECT, interrupted_at__range=(now - PAUSE_IF_INTERRUPTED_FOR, now - timedelta(minutes=1))
    )
    if waiting.exists():
        with driver_transaction(process.id):
            waiting.update(interrupted_at=now)


def _should_pause(run: Run, interrupted_at: datetime) -> bool:
    too_late = timezone.now() - interrupted_at > PAUSE_IF_INTERRUPTED_FOR
    return too_late or run.crashes_caused >= crashes.CRASHES_BEFORE_PAUSE


def _unheld(process: DriverProcess) -> QuerySet[Run]:
    readable = Run.objects.in_known_format().exclude(id__in=process.unreadable_runs)
    return readable.filter(status__in=ACTIVE, driver="").order_by()
