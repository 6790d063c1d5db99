"""Making runs: new ones, forks and replays. Each is stored with its first events, and a driver takes it from there."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from django.conf import settings
from django.db import transaction

from runtime import events as ev
from runtime.engine import starting
from runtime.engine.calls.settings import main_model
from runtime.engine.debugger import forks, pausing
from runtime.engine.debugger.edits import edit_before_gate
from runtime.engine.debugger.preview import preview
from runtime.engine.debugger.recording import Handoffs, Recording
from runtime.engine.debugger.remaining import remaining_steps
from runtime.engine.ports import Controls
from runtime.engine.state.fold import fold
from runtime.engine.state.log import Log
from runtime.engine.tools.specs import check_shell
from runtime.ladder import Ladder
from runtime.ladder.limits import MAX_STEPS
from studio import compute, sql
from studio.accounts.models import User
from studio.ladders.library import find_version, maxima
from studio.ladders.models import LadderVersion
from studio.providers.catalog import catalog
from studio.refusals import Conflict
from studio.runs.access import runtime_refusals
from studio.runs.actions import Action, check
from studio.runs.fork_notes import describe_fork, with_edits
from studio.runs.live.notices import announce_on_commit
from studio.runs.messages import history_of
from studio.runs.models import Run, RunInput, Status, Trigger
from studio.runs.quota import check_models, maxima_for
from studio.runs.schemas import ForkPreview, ForkRequest, RunRequest
from studio.runs.search.inputs import searchable_input
from studio.runs.storage import chunks, reading
from studio.runs.storage.usage import check_storage
from studio.runs.storage.writing import Batch, insert_packed, summary
from studio.runs.tags import index_tags
from studio.runs.working_time import WorkClock
from studio.tools.toolbox import find_tools

INPUT_START = 300
_TOOL_EVENTS = (ev.ToolCall.type, ev.ToolResult.type, ev.ToolResultsInherited.type)
_NAMING_INSTANCES = ev.Payload.types_with(ev.Trait.NAMES_INSTANCES)


class NewRun(NamedTuple):
    """Not stored yet."""

    run: Run
    input: RunInput
    batch: Batch


def start_run(
    user: User, request: RunRequest, trigger: Trigger, *, program: ev.Program | None = None, driver: str = ""
) -> Run:
    """`program` stands in for a stored ladder. `driver` keeps the run for that process."""
    return prepare_run(user, request, trigger, program=program, driver=driver)()


@runtime_refusals()
def prepare_run(
    user: User,
    request: RunRequest,
    trigger: Trigger,
    *,
    program: ev.Program | None = None,
    version: LadderVersion | None = None,
    driver: str = "",
    traceparent: str | None = None,
) -> Callable[[], Run]:
    """Makes the checks, which may wait for an MCP server. What it returns stores the run, and is quick.

    `version` is the request's ladder, if the caller has found it already.
    """
    check_storage(user)
    if program is None:
        version = version or find_version(user, request.ladder)
        program = version.program
    inputs = starting.gather_inputs(program.ladder, request.context, request.other_inputs, request.timezone)
    providers = catalog()
    options = starting.name_models(request.options, program.ladder, providers)
    pausing.check_breakpoints(program.ladder, request.breakpoints)
    if not options.dry_run:
        check_models(providers, program.ladder, options)
    ceilings = maxima() if options.dry_run else maxima_for(user)
    log = starting.begin(
        program,
        inputs,
        options,
        ceilings,
        history=history_of(request.messages) if request.messages else (),
        traceparent=traceparent,
    )
    check_tools(user, program.ladder)
    create = partial(create_run, tags=request.tags, metadata=request.metadata)
    return partial(create, user, log, request.controls, trigger=trigger, version=version, driver=driver)


def check_tools(user: User, ladder: Ladder) -> None:
    check_shell(ladder, allowed=settings.STUDIO_SHELL == "bubblewrap")
    find_tools(user, ladder.mcp_tools)


@runtime_refusals()
def fork_run(user: User, parent: Run, request: ForkRequest, traceparent: str | None = None) -> Run:
    return _store_fork(user, parent, *_fork(user, parent, request, _step_start(parent, request.at), traceparent))


@runtime_refusals()
def fork_with_output(user: User, parent: Run, at: int, edit: ev.OutputEdit) -> Run:
    """A fork in which a node of the step that started at `at` gave that output. It is paused before the gate."""
    later = reading.read_outcomes(parent.id, at)
    point = forks.point_after_node(later, edit.node_number)
    inherited, log, version, notes = _fork(user, parent, ForkRequest(at=at), point)
    if log.state.requests:
        raise Conflict("That step was still waiting for a person when the run ended. Fork the run at its start.")
    edit_before_gate(log, edit, user.username)
    return _store_fork(user, parent, inherited, log, version, with_edits(notes, [edit]))


def _store_fork(
    user: User, parent: Run, inherited: list[reading.Row], log: Log, version: LadderVersion | None, notes: list[str]
) -> Run:
    check_storage(user)
    check_tools(user, log.state.top.ladder)
    texts = chunks.load(parent.id, chunks.named_in(row.data for row in inherited))
    model = main_model(log.state.top.ladder, log.state.options, [step.model for step in remaining_steps(log.state)])
    with transaction.atomic():
        run = create_run(
            user, log, Controls(), trigger=Trigger.FORK, version=version, parent=parent, model=model, fork_notes=notes
        )
        insert_packed(run, inherited, texts)
    return run


@runtime_refusals()
def preview_fork(user: User, parent: Run, request: ForkRequest) -> ForkPreview:
    state = _fork(user, parent, request, _step_start(parent, request.at))[1].state
    described = ForkPreview(
        step_id=state.instance.cursor or "",
        inherited_calls=state.calls,
        steps=remaining_steps(state),
        options=state.options,
        knobs=state.top.knobs,
        max_spend=state.ceilings.max_spend,
        worst_case_usd=None,
    )
    upcoming = preview(state, catalog(), partial(compute.for_user, user.pk))  # Last, since it moves the state on.
    return described.model_copy(update={"worst_case_usd": upcoming.worst_case_usd, "problem": upcoming.problem})


@runtime_refusals()
def replay_run(
    user: User,
    parent: Run,
    *,
    ladder: str | None = None,
    program: ev.Program | None = None,
    live: bool = False,
    handoffs: Handoffs | None = None,
    driver: str = "",
    traceparent: str | None = None,
) -> Run:
    """With the recorded version, or else the stored `ladder` or the `program` given."""
    check_storage(user)
    check(parent, Action.REPLAY)
    version = None if program else parent.version
    if ladder:
        version, program = _stored(user, ladder)
    pays = live and not parent.dry_run
    providers = catalog()
    recording = Recording(reading.read_outcomes(parent.id), live=live)
    log = recording.begin(program, maxima_for(user) if pays else maxima(), handoffs, providers, traceparent)
    if pays:
        check_models(providers, log.state.top.ladder, *recording.options)
        check_tools(user, log.state.top.ladder)
    columns = {"trigger": Trigger.REPLAY, "version": version, "parent": parent, "live": live, "driver": driver}
    return create_run(user, log, Controls(), **columns)


def create_run(user: User, log: Log, controls: Controls, **columns: Any) -> Run:
    store_runs([new := new_run(user, log, controls, **columns)])
    return new.run


def new_run(user: User, log: Log, controls: Controls, **columns: Any) -> NewRun:
    state, events = log.state, log.take()
    program, context = state.top.program, state.top.inputs["context"]
    version = columns.get("version")
    described = {
        "ladder_id": version.ladder.ladder_id if version else program.id,  # A fork's log may have a former id.
        "version_number": program.version,
        "title": program.ladder.name,
        "model": main_model(program.ladder, state.options),
        "dry_run": state.options.dry_run,
        "input_start": context[:INPUT_START],
        "log_format": ev.FORMAT,
        "stored_controls": controls.model_dump(mode="json"),
        "status": Status.RUNNING if columns.get("driver") else Status.QUEUED,
    }
    columns |= summary(state, events) | WorkClock().advance(events)
    run = Run(id=state.run_id, user=user, **described | columns)
    return NewRun(run, searchable_input(run, state.top.inputs), Batch(run, state, events))


def store_runs(new: Sequence[NewRun]) -> None:
    runs, inputs, batches = zip(*new, strict=True)
    with transaction.atomic():
        sql.create(runs)
        sql.create(inputs)
        index_tags(*runs)
        Batch.store(*batches)
        announce_on_commit(*(run.id for run in runs))


def _stored(user: User, ladder: str) -> tuple[LadderVersion, ev.Program]:
    version = find_version(user, ladder)
    return version, version.program


def _step_start(parent: Run, at: int) -> int:
    check(parent, Action.FORK)
    return forks.fork_point(reading.read_events(parent.id, at - MAX_STEPS, at, only=[ev.StepStart.type]), at)


def _fork(
    user: User, parent: Run, request: ForkRequest, at: int, traceparent: str | None = None
) -> tuple[list[reading.Row], Log, LadderVersion | None, list[str]]:
    """The rows before the seq `at`, the fork's own first events, its version, and its notes for lists."""
    run_id = starting.new_run_id()
    rows = [_moved(row, parent.id, run_id) for row in reading.packed_rows(parent.id, last=at - 1)]
    outcomes = reading.unpacked(parent.id, (row for row in rows if row.type != ev.Token.type))
    log = Log(fold(reading.event_of(run_id, row) for row in outcomes))
    log.state.seq = at - 1

    version, program = _stored(user, request.ladder) if request.ladder else (parent.version, None)
    providers = catalog()
    later = reading.read_events(parent.id, at, only=_TOOL_EVENTS)
    before = log.state.options, log.state.top.program
    forks.fork(
        log,
        parent.id,
        catalog=providers,
        changes=request,
        program=program,
        maxima=maxima(),
        by=user.username,
        later=later,
        traceparent=traceparent,
    )
    if not log.state.options.dry_run:
        check_models(providers, log.state.top.ladder, log.state.options)
    return rows, log, version, describe_fork(*before, log.state)


def _moved(row: reading.Row, parent_id: str, run_id: str) -> reading.Row:
    if row.type not in _NAMING_INSTANCES:
        return row
    [row] = reading.unpacked(parent_id, [row])
    return row._replace(data=reading.event_of(parent_id, row).moved_to(run_id).data.model_dump_json())
