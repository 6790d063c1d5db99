"""A playground and its columns, as the API gives them."""

import json
from decimal import Decimal
from statistics import fmean
from typing import Any

from runtime.engine.calls.billing import rounded
from runtime.experiments.steps import StepSettings
from runtime.ladder.wording import shorten
from studio.experiments.listing import describe
from studio.experiments.schemas import TrialOut
from studio.playground import schemas
from studio.playground.columns import GATE, SCORER
from studio.playground.inputs import SHOWN_CHARACTERS, shown_inputs
from studio.playground.models import Column, Playground
from studio.runs.models import Status


def playground_out(playground: Playground) -> schemas.PlaygroundOut:
    alone, step = playground.alone, playground.alone.step
    return schemas.PlaygroundOut(
        **{name: getattr(playground, name) for name in ("id", "run_id", "at", "node")},
        ladder=alone.ladder_id,
        version=alone.version,
        step_id=step.id,
        step_name=step.name,
        gate=step.gate.describe() if step.gate else None,
        scorer=json.loads(playground.scorer)["name"] if playground.scorer else None,
        has_tools=step.rounds > 0,
        is_dynamic=alone.is_dynamic,
        original=alone.settings,
        inputs=shown_inputs(playground.inputs),
        columns=columns_out(playground),
    )


def columns_out(playground: Playground) -> list[schemas.ColumnOut]:
    return [column_out(column) for column in playground.columns.select_related("experiment__dataset")]


def column_out(column: Column) -> schemas.ColumnOut:
    experiment = column.experiment
    scorers = set(experiment.scorers.values_list("name", flat=True))
    trials = {(trial.case, trial.repeat): trial for trial in describe(experiment, experiment.trials.all())}
    stopped = set(experiment.trials.filter(run__status=Status.ABORTED).values_list("run", flat=True))
    by_input = {
        run_id: [_sample(number, trials.get((case, number)), stopped) for number in range(1, experiment.repeats + 1)]
        for case, run_id in enumerate(column.run_ids, 1)
    }
    samples = [sample for each in by_input.values() for sample in each]
    ended = [sample for sample in samples if sample.status == "done" and not sample.error]
    costs = [sample.cost_usd for sample in ended if sample.cost_usd is not None]
    return schemas.ColumnOut(
        **_rates(samples, scorers),
        number=column.number,
        settings=StepSettings.model_validate_json(column.settings),
        samples=experiment.repeats,
        status=experiment.status,
        stop_reason=experiment.stop_reason or None,
        spent_usd=experiment.spend(),
        cost_per_sample_usd=rounded(sum(costs, Decimal(0)) / len(costs))
        if ended and len(costs) == len(ended)
        else None,
        duration_ms=round(fmean(sample.duration_ms or 0 for sample in ended)) if ended else None,
        inputs=[
            schemas.InputSamples(**_rates(each, scorers), run_id=id, samples=each) for id, each in by_input.items()
        ],
    )


def _rates(samples: list[schemas.Sample], scorers: set[str]) -> dict[str, Any]:
    verdicts = {
        GATE: [sample.passed for sample in samples if sample.passed is not None],
        SCORER: [sample.score == 1 for sample in samples if sample.score is not None],
    }
    rates = {
        name: schemas.Rate(passed=sum(each), of=len(each)) if name in scorers else None
        for name, each in verdicts.items()
    }
    return rates | {"errors": sum(sample.error is not None for sample in samples)}


def _sample(number: int, trial: TrialOut | None, stopped: set[str]) -> schemas.Sample:
    if trial is None:
        return schemas.Sample(number=number, status="pending")
    if trial.error and trial.run_id in stopped:
        return schemas.Sample(number=number, run_id=trial.run_id, status="stopped", cost_usd=trial.cost_usd)
    gate, reasons = trial.scores.get(GATE), {name: detail.reason for name, detail in trial.details.items()}
    return schemas.Sample(
        number=number,
        run_id=trial.run_id,
        status="running" if trial.status == "scoring" else trial.status,
        output=trial.output and shorten(trial.output, SHOWN_CHARACTERS),
        error=None if trial.details else trial.error,  # With details, only a scorer has failed.
        note=trial.note,
        passed=None if gate is None else gate == 1,
        reason=reasons.get(GATE),
        score=trial.scores.get(SCORER),
        score_reason=reasons.get(SCORER),
        cost_usd=trial.cost_usd,
        duration_ms=trial.duration_ms,
    )
