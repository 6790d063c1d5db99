"""An export becomes a run like any other. One that had not ended waits for a person before it spends anything."""

from typing import Any

from django.db import transaction

from runtime import events as ev
from runtime.engine.actions import is_at_a_step, next_action
from runtime.engine.calls.billing import close_attempts, rounded
from runtime.engine.calls.settings import main_model, models_of
from runtime.engine.debugger import forks, pausing
from runtime.engine.flow import endings
from runtime.engine.state import RunState
from runtime.engine.state.log import Log
from runtime.ladder import JumpAction, Ladder
from runtime.traces.archive import Archive, ArchivedRun, damaged_on_error
from studio.accounts.models import User
from studio.ladders.library import maxima
from studio.providers.catalog import catalog, check_allowed
from studio.refusals import Conflict
from studio.runs.models import ENDED, ImportedFrom, Run
from studio.runs.signals import run_ended
from studio.runs.storage.reading import read_events
from studio.runs.storage.writing import summary
from studio.traces.importing.identity import find_known, id_for
from studio.traces.importing.rows import ImportedLog
from studio.traces.models import Origin


def import_archive(user: User, archive: Archive) -> Run:
    header, state = archive.run, RunState("")
    imported = ImportedLog(archive.checked_events(state, id_for(header.id)))
    if not state.ending:
        with damaged_on_error("its log stops where a run cannot"):
            imported.extend(_halt(state, header))
    controls = header.controls.model_copy(update={"pause_request": None if state.ending else "recovered"})
    program, spend = state.top.program, state.spend
    columns = summary(state, [imported.last]) | {
        **spend.usage.model_dump(exclude={"total_tokens"}),
        "calls": spend.calls,
        "estimated": spend.estimated,
    }
    with damaged_on_error("its costs are out of range"):
        columns["cost_usd"] = spend.cost and rounded(spend.cost)
    run = Run(
        id=state.run_id,
        user=user,
        imported_from=ImportedFrom.EXPORT,
        trigger=header.trigger,
        parent=_find_parent(user, header.parent) if header.parent else None,
        live=header.live,
        tags=header.tags,
        metadata=header.metadata,
        note=header.note,
        rating=header.rating,
        fork_notes=header.fork_notes,
        dry_run=state.options.dry_run,
        created_at=header.created_at,
        ladder_id=program.id,
        version_number=program.version,
        title=program.ladder.name,
        model=main_model(program.ladder, state.options),
        stored_controls=controls.model_dump(mode="json"),
        **columns,
    )
    origin = Origin(original_id=header.id, original_parent_id=header.parent or "", user_name=header.user)
    with transaction.atomic():
        orphans = Run.objects.filter(user=user, parent=None, origin__original_parent_id=header.id)
        orphans.exclude(id=run.id).update(parent=run.id)
        imported.store(run, state.top.inputs, origin)
    if run.status in ENDED:
        run_ended.send_robust(Run, run=run)
    return run


def check_archive_is_known(known: Run, archive: Archive) -> None:
    """The run that is here must hold all that the file does, and a damaged file is named even so."""
    stored = iter(()) if known.is_imported_trace else read_events(known.id)
    differs_at = None
    for event in archive.checked_events(RunState(""), archive.run.id if known.is_imported_trace else known.id):
        if differs_at is None and (here := next(stored, None)) and _content(here) != _content(event):
            differs_at = event.seq
    if differs_at:
        raise Conflict(
            f"This run is here as {known.id}, but its history differs from the file's from event {differs_at} on. "
            "Delete that run to import this file."
        )
    if known.is_imported_trace or known.last_seq < archive.run.last_seq:
        what = "the run trace" if known.is_imported_trace else "an earlier export"
        raise Conflict(f"Only {what} of this run is here, as {known.id}. Delete that run to import this file.")


def _content(event: ev.Event) -> tuple[Any, ...]:
    return event.type, event.at, event.data.model_dump(mode="json")


def _find_parent(user: User, original_id: str) -> Run | None:
    """The user's own import of it comes first, which may have another id."""
    return find_known(user, original_id) or Run.objects.readable_by(user).filter(id=original_id).first()


def _halt(state: RunState, header: ArchivedRun) -> list[ev.Event]:
    """The events that stop a run where its export left it.

    Between two steps, where it cannot pause yet, it is left in the queue; its controls pause it before its next step.
    """
    log = Log(state)
    close_attempts(log, catalog(), "crash")
    if header.trigger == "replay":
        message = "This replay had not ended when it was exported, and a replay cannot pause."
        endings.end_early(log, ev.RunError(message=message, code="failed"))
        return log.take()
    _keep_within_limits(log)
    if state.tools or state.requests_opened or any(_may_use_tools(each.ladder) for each in state.programs.values()):
        log.emit(ev.ApprovalsWithdrawn())
    if is_at_a_step(next_action(state)):
        pausing.pause(log, "recovered")
    return log.take()


def _may_use_tools(ladder: Ladder) -> bool:
    """Its own, or those of a ladder that it has yet to hand off to."""
    actions = (action for step in ladder.steps_by_id.values() for action in step.actions)
    return bool(ladder.mcp_tools) or any(isinstance(each, JumpAction) and each.jump.ladder_id for each in actions)


def _keep_within_limits(log: Log) -> None:
    """It continues under this studio's limits, whatever those were where it began."""
    state, providers = log.state, catalog()
    for model in () if state.options.dry_run else models_of(state.top.ladder, state.options):
        if model.partition(":")[0] in providers.providers:
            check_allowed(providers.resolve(model))
    forks.keep_within(log, maxima())
