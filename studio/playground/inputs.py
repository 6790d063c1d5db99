"""Opening a playground, and choosing the runs whose fields it tries."""

import uuid
from collections.abc import Sequence

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, QuerySet

from runtime.engine.steps.prompts import labelled_values
from runtime.events import NodesPlanned
from runtime.events.requests import ShownField
from runtime.experiments.cases import Case, Table
from runtime.experiments.steps import INPUT_COLUMN, FoundNode, node_at, node_like
from runtime.ladder.wording import quote, shorten
from runtime.wire import as_json
from studio.accounts.models import User
from studio.datasets.library import delete_if_unused, save_unnamed
from studio.datasets.models import DatasetVersion
from studio.experiments.models import Experiment, Score, Scorer, Trial
from studio.playground.models import DATASET_NAME, Playground
from studio.playground.schemas import MAX_INPUTS, Candidate, InputOut
from studio.refusals import Invalid, NotFound, TooLarge
from studio.runs.access import readable_run, runtime_refusals
from studio.runs.actions import Action, check
from studio.runs.models import ENDED, Event, Run
from studio.runs.storage.reading import read_outcomes

SHOWN_COLUMN = "playground.shown"
SHOWN_CHARACTERS = 20_000
MAX_CHARACTERS = 16_000_000
CANDIDATES = MAX_INPUTS - 1


def find_playground(user: User, id: str) -> Playground:
    """For as long as the user can read its run."""
    own = user.playgrounds.filter(id=id, run__in=Run.objects.readable_by(user))
    if found := own.select_related("user", "inputs", "run").first():
        return found
    raise NotFound("You have no playground with that id, or its run is gone.")


@runtime_refusals()
def open_playground(user: User, run: Run, at: int, node: int) -> Playground:
    check(run, Action.FORK)
    existing = user.playgrounds.filter(run=run, at=at, node=node)
    if playground := existing.first():
        return playground
    found = node_at(read_outcomes(run.id), at, node)
    playground = Playground(id=f"pg_{uuid.uuid4().hex}", user=user, run=run, at=at, node=node)
    playground.step = found.alone.model_dump_json()
    try:
        with transaction.atomic():
            _set(playground, {run: _case(run, found)})
            playground.save(force_insert=True)
    except IntegrityError:  # Another tab was quicker.
        return existing.get()
    return playground


@runtime_refusals()
def set_inputs(playground: Playground, run_ids: Sequence[str]) -> None:
    own = node_at(read_outcomes(playground.run_id), playground.at, playground.node)
    cases, size = {playground.run: _case(playground.run, own)}, 0
    for run in (readable_run(playground.user, id) for id in run_ids):
        check(run, Action.FORK)
        if run not in cases:
            step_id = own.visit.step.id
            found = node_like(read_outcomes(run.id), step_id, own.visit.loop, own.visit.number, playground.node)
            if found is None:
                raise Invalid(f"Step {quote(step_id)} called no model in {run.id} ({quote(run.input_start)}).")
            if (size := size + len(found.input.model_dump_json())) > MAX_CHARACTERS:
                raise TooLarge(f"These runs' fields have over {MAX_CHARACTERS:,} characters. Choose fewer runs.")
            cases[run] = _case(run, found)
    with transaction.atomic():
        before = playground.inputs
        _set(playground, cases)
        playground.save(update_fields=["inputs", "scorer"])
        delete_if_unused(before)


def shown_inputs(dataset: DatasetVersion) -> list[InputOut]:
    return [InputOut.model_validate(case[SHOWN_COLUMN]) for case in dataset.cases()]


def candidates(playground: Playground) -> list[Candidate]:
    """Runs that have reached the step: the other trials of its run's variant, and its ladder's latest runs."""
    run, runs = playground.run, Run.objects.filter(user=playground.user, status__in=ENDED, dry_run=False)
    groups = {"recent": runs.outside_experiments().without_imported_traces().filter(ladder_id=run.ladder_id)}
    if trial := _trials(playground.user).filter(run=run).first():
        scores = Score.objects.filter(scorer=trial.experiment.scorers.first(), trial__variant=trial.variant_id)
        by_score = {"failing": scores.filter(value__lt=1), "passing": scores.filter(value=1)}
        groups = {
            name: Run.objects.filter(id__in=each.values("trial__run")) for name, each in by_score.items()
        } | groups
    place = f'"stepId":{as_json(playground.alone.step.id)}'
    called = Event.objects.filter(run=OuterRef("id"), type=NodesPlanned.type, data__contains=place)
    return [
        Candidate(run_id=id, title=title, group=group)
        for group, found in groups.items()
        for id, title in found.exclude(id=run.id).filter(Exists(called)).values_list("id", "input_start")[:CANDIDATES]
    ]


def _trials(user: User) -> QuerySet[Trial]:
    return Trial.objects.filter(experiment__in=Experiment.objects.managed_by(user).listed())


def _set(playground: Playground, cases: dict[Run, Case]) -> None:
    """If all are trials of one experiment, its first scorer can tell right samples from wrong ones too."""
    trials = {trial.run_id: trial for trial in _trials(playground.user).filter(run__in=cases)}
    experiments = {trial.experiment_id for trial in trials.values()}
    scorer = Scorer.objects.filter(experiment__in=experiments).first()
    playground.scorer = ""
    if len(trials) == len(cases) and len(experiments) == 1 and scorer and not scorer.is_judge:
        playground.scorer = scorer.plan
        known = scorer.experiment.dataset.cases_numbered(trial.case for trial in trials.values())
        cases = {run: known[trials[run.id].case] | case for run, case in cases.items()}
    rows = list(cases.values())
    playground.inputs = save_unnamed(playground.user, DATASET_NAME, Table(list(rows[0]), rows))


def _case(run: Run, found: FoundNode) -> Case:
    node, verdict = found.node, found.verdicts[-1] if found.verdicts else None
    values = (each for name, values in found.input.fields for each in labelled_values(name, values))
    shown = InputOut(
        run_id=run.id,
        at=found.at,
        node=node.number,
        title=run.input_start,
        fields=[ShownField(name=label, text=shorten(value.text, SHOWN_CHARACTERS)) for label, value in values],
        output=shorten(node.output, SHOWN_CHARACTERS) if node.status == "done" else None,
        error=node.failure or None,
        passed=verdict.passed if verdict else None,
        reason=verdict.reason if verdict else None,
    )
    return {INPUT_COLUMN: found.input.model_dump(mode="json"), SHOWN_COLUMN: shown.model_dump(mode="json")}
