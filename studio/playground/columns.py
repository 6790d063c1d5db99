"""Drawing a column's samples, and going on from one of them."""

import json

from django.db import transaction

from runtime.events import OutputEdit
from runtime.experiments.plan import Plan
from runtime.ladder.inputs import BUILT_IN_INPUTS
from studio.experiments.models import Trial
from studio.experiments.starting import draft
from studio.playground.cleanup import abort, abort_unshown
from studio.playground.inputs import shown_inputs
from studio.playground.models import Column, Playground
from studio.playground.schemas import MAX_SAMPLES_IN_A_COLUMN, ContinueRequest, DrawRequest
from studio.refusals import Conflict, Invalid, NotFound
from studio.runs import controls
from studio.runs.access import readable_run, runtime_refusals
from studio.runs.models import Run
from studio.runs.starting import fork_with_output

GATE, SCORER, LADDER = "gate", "scorer", "step"
"""Their names in a column's plan."""


def find_column(playground: Playground, number: int) -> Column:
    if column := playground.columns.select_related("experiment").filter(number=number).first():
        return column
    raise NotFound(f"Column {number} has not been drawn.")


@runtime_refusals()
def draw(playground: Playground, number: int, request: DrawRequest) -> Column:
    """In place of the samples that the column had."""
    alone, inputs = playground.alone, playground.inputs
    if (count := inputs.size * request.samples) > MAX_SAMPLES_IN_A_COLUMN:
        raise Invalid(
            f"{request.samples} samples on each of {inputs.size} inputs are {count}, and a column may have "
            f"{MAX_SAMPLES_IN_A_COLUMN}. Draw fewer, or start an experiment."
        )
    settings = alone.settings.under(request.settings)
    scorers = {GATE: alone.gate_as_scorer, SCORER: playground.scorer and json.loads(playground.scorer)}
    plan = Plan(
        name=f"Playground, column {number}",
        dataset=inputs.name,
        input=next((column for column in inputs.columns if column in BUILT_IN_INPUTS), None),
        ladder=LADDER,
        scorers=[{**scorer, "name": name} for name, scorer in scorers.items() if scorer],
        repeats=request.samples,
        share=False,
        **request.model_dump(include={"max_spend"}, exclude_none=True),
    )
    drafted = draft(playground.user, plan, dataset=inputs, files={LADDER: alone.program(settings)})
    drafted.experiment.playground_id = playground.id
    run_ids = [each.run_id for each in shown_inputs(inputs)]
    with transaction.atomic():
        Playground.objects.select_for_update(no_key=True).filter(id=playground.id).exists()
        playground.columns.filter(number=number).delete()
        column = playground.columns.create(
            number=number, experiment=drafted.start(), settings=settings.model_dump_json(), run_ids=run_ids
        )
    abort_unshown(playground.user)
    return column


def stop(playground: Playground, number: int) -> None:
    abort(find_column(playground, number).experiment)


def remove(playground: Playground, number: int) -> None:
    playground.columns.filter(number=number).delete()
    abort_unshown(playground.user)


def continue_from(playground: Playground, request: ContinueRequest) -> Run:
    """Fork the run that the sample's fields came from."""
    user, samples = playground.user, Trial.objects.filter(experiment__column__playground=playground)
    if (sample := samples.filter(run=request.sample).select_related("experiment__dataset").first()) is None:
        raise NotFound("This playground has no such sample. Its column may have been drawn again.")
    if sample.output is None:
        raise Conflict("That sample has no output to continue from.")
    source = shown_inputs(sample.experiment.dataset)[sample.case - 1]
    edit = OutputEdit(step_id=playground.alone.step.id, node_number=source.node, output=sample.output)
    fork = fork_with_output(user, readable_run(user, source.run_id), source.at, edit)
    return controls.resume(fork, user) if request.resume else fork
