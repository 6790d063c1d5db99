"""Pause, resume, step, abort, breakpoints, edits and answers. Pages, the API and commands all come through here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from runtime.engine.calls.billing import close_attempts
from runtime.engine.debugger import answers, pausing
from runtime.engine.debugger.edits import apply_edit
from runtime.engine.flow import endings
from runtime.engine.state.log import Log
from runtime.events import FORMAT, Answer, Edit, SlateEdit
from studio.accounts.models import User
from studio.providers.catalog import catalog
from studio.refusals import Conflict, Invalid, NotFound
from studio.runs.access import runtime_refusals
from studio.runs.actions import Action, check
from studio.runs.fork_notes import with_edits
from studio.runs.live.notices import announce_on_commit
from studio.runs.models import ACTIVE, Control, InputRequest, Run, Status, Trigger
from studio.runs.quota import check_can_resume
from studio.runs.schemas import BreakpointsRequest, MarksRequest
from studio.runs.signals import run_ended
from studio.runs.storage.deleting import delete_runs, reclaim_space
from studio.runs.storage.reading import load_outline, load_state
from studio.runs.storage.slate_copies import copy_history
from studio.runs.storage.slates import declaration, store_of
from studio.runs.storage.writing import Batch, summary
from studio.runs.tags import copy_changed_tags
from studio.runs.working_time import WorkClock
from studio.slates.store import Author

_RESUMED = {"status": Status.RUNNING, "position": None, "pause_reason": "", "error": "", "crash_count": 0}


def pause(run: Run, user: User) -> Run:
    """Once this has returned, no further step starts."""
    with _locked(run) as run:
        check(run, Action.PAUSE)
        return request_pause(run, user)


def request_pause(run: Run, user: User) -> Run:
    """Also for an experiment's runs, which people cannot pause one by one."""
    with _locked(run) as run:
        if run.status in ACTIVE:
            _control(run, user, Control.Action.PAUSE, pause_request="requested")
    return run


def resume(run: Run, user: User, *, at: str | None = None, stepping: bool = False) -> Run:
    check(run, Action.STEP if stepping else Action.RESUME)
    return resume_paused(run, user, at=at, stepping=stepping)


@runtime_refusals()
def resume_paused(run: Run, user: User, *, at: str | None = None, stepping: bool = False) -> Run:
    """Also an experiment's run, which no person may resume."""
    log = Log(load_outline(run))
    check_can_resume(run, log.state, finishing_step=at is None)
    pausing.resume(log, at, user.username)
    with _locked(run, unchanged=True) as run:
        action = Control.Action.STEP if stepping else Control.Action.RESUME
        _control(run, user, action, pause_request=None, stepping=stepping)
        _append(run, log, **_RESUMED)
    return run


def abort(run: Run, user: User) -> Run:
    """A run that a process is driving ends within a second; any other ends here."""
    with _locked(run) as run:
        check(run, Action.ABORT)
        run.abort_requested = True
        _control(run, user, Control.Action.ABORT)
        run.requests.filter(closed_at=None).update(closed_at=timezone.now())
        if not run.driver:
            log = Log(load_state(run))
            close_attempts(log, catalog(), "aborted")
            endings.abort(log)
            _append(run, log)
            if not run.experiment_id:
                transaction.on_commit(lambda: run_ended.send_robust(Run, run=run))
    return run


@runtime_refusals()
def set_breakpoints(run: Run, user: User, request: BreakpointsRequest) -> Run:
    check(run, Action.BREAKPOINTS)
    pausing.check_breakpoints(load_outline(run).top.ladder, request.breakpoints)
    with _locked(run) as run:
        changes = {name: getattr(request, name) for name in request.model_fields_set}
        _control(run, user, Control.Action.BREAKPOINTS, **changes)
    return run


@runtime_refusals()
def edit(run: Run, user: User, edits: Sequence[Edit], if_seq: int) -> Run:
    """All of the edits or none, and only if the log still ends at `if_seq`."""
    check(run, Action.EDIT)
    if if_seq != run.last_seq:
        raise _edit_conflict(run)
    log = Log(load_state(run))
    for each in edits:
        apply_edit(log, each, user.username)
    kept = [each for each in edits if isinstance(each, SlateEdit) and each.persist]
    if kept and run.dry_run:
        raise Invalid("A dry run never changes the stored slate. Make the edit for this run only.")
    state, by = log.state, Author(user_name=user.username, run_id=run.id)
    ladder_id = state.instance.program.id
    paths = [(each.slate, each.folder, each.file) for each in kept]
    copies = {path: copy_history(run, ladder_id, path) for path in set(paths)}
    with _locked(run, unchanged=True) as run:
        for each, path in zip(kept, paths, strict=True):
            initial, folder = declaration(state, ladder_id, path, state.instance.program)
            store_of(run, state, ladder_id).for_folder(folder).keep(initial, folder, each, by, copies[path])
            copies[path].changes += 1
        _append(run, log, fork_notes=with_edits(run.fork_notes, edits) if run.trigger == Trigger.FORK else [])
    return run


def answer(request: InputRequest, given: Answer, by: str) -> Run:
    """The first answer wins, unless the time is up. The run goes on if this was its last request."""
    if request.has_expired(timezone.now()):
        time_out(request)
        raise Conflict("This request has timed out.", answeredBy=None)
    return _close(request, partial(answers.answer_request, answer=given, by=by), by)


def time_out(request: InputRequest) -> None:
    _close(request, partial(answers.time_out, request_id=request.request_id), "")


@runtime_refusals()
def _close(request: InputRequest, emit: Callable[[Log], None], by: str) -> Run:
    while True:  # Again if another of the run's requests was answered meanwhile.
        run = _current(request.run_id)
        _check_is_open(run, request)
        emit(log := Log(load_state(run)))
        with _locked(run) as current:
            _check_is_open(current, request)
            if current.last_seq == run.last_seq:
                current.requests.filter(id=request.id).update(closed_at=timezone.now(), answered_by=by)
                _append(current, log, **{} if log.state.pause else _RESUMED)
                return current


def _check_is_open(run: Run, request: InputRequest) -> None:
    if closed := run.requests.filter(id=request.id).exclude(closed_at=None).first():
        raise Conflict(closed.why_closed, answeredBy=closed.answered_by or None)
    if run.status != Status.PAUSED or run.abort_requested:
        raise Conflict("This run is no longer waiting for an answer.")


def _current(run_id: str) -> Run:
    if run := Run.objects.select_related("user").filter(id=run_id).first():
        return run
    raise NotFound("This run has been deleted.")


def mark(run: Run, marks: MarksRequest) -> Run:
    """What `marks` leaves out stays as it is."""
    changes = marks.model_dump(exclude_none=True, by_alias=False)
    with _locked(run) as run:
        for name, value in changes.items():
            setattr(run, name, value)
        run.save(update_fields=changes)
        if "tags" in changes:
            copy_changed_tags(run)
        announce_on_commit(run.id)
    return run


def delete(run: Run) -> None:
    def choose() -> list[str]:
        with _locked(run) as current:
            check(current, Action.DELETE)
            announce_on_commit(run.id)
        return [run.id]

    reclaim_space(delete_runs(choose))


@contextmanager
def _locked(run: Run, *, unchanged: bool = False) -> Iterator[Run]:
    """The run as it is now, locked. Folding a log is slow, so it is done first and checked here with `unchanged`."""
    with transaction.atomic():
        current = Run.objects.select_for_update(of=["self"]).select_related("user").filter(id=run.id).first()
        if current is None:
            raise NotFound("This run has been deleted.")
        if unchanged and current.last_seq != run.last_seq:
            raise _edit_conflict(current)
        yield current


def _control(run: Run, user: User, action: Control.Action, **changes: Any) -> None:
    # Merged, so that the controls of a newer version are kept.
    run.stored_controls |= run.controls.model_copy(update=changes).model_dump(mode="json")
    run.controls_version += 1
    run.save(update_fields=["stored_controls", "controls_version", "abort_requested"])
    run.control_history.create(user=user, action=action, seq=run.last_seq)
    announce_on_commit(run.id)


def _append(run: Run, log: Log, **columns: Any) -> None:
    if events := log.take():
        clock = WorkClock.of(run)
        if clock.was_interrupted(events):
            clock.catch_up(run.id, run.last_seq)
        columns |= clock.advance(events)
        columns |= summary(log.state, events) | {"log_format": max(run.log_format, FORMAT), "hold_reason": ""}
        for name, value in columns.items():
            setattr(run, name, value)
        run.save(update_fields=columns)
        batch = Batch(run, log.state, events)
        batch.store()
        announce_on_commit(run.id, entries=batch.entries)


def _edit_conflict(run: Run) -> Conflict:
    detail = (
        f"Someone has changed this run meanwhile: it is now {run.status} at event {run.last_seq}. Look, then try again."
    )
    return Conflict(detail, lastSeq=run.last_seq)
