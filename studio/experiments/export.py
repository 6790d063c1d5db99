"""An experiment's trials as a table for a spreadsheet."""

from collections.abc import Iterator
from itertools import islice

from runtime.wire import as_text
from studio.experiments.listing import TRIALS_AT_ONCE, describe
from studio.experiments.models import Experiment
from studio.experiments.schemas import TrialOut
from studio.web.spreadsheets import BYTE_ORDER_MARK, csv_lines

_FIRST = ("case", "variant", "repeat", "status")
_LAST = ("output", "error", "note", "loss", "cost_usd", "duration_ms", "run_id")


def as_csv(experiment: Experiment) -> Iterator[str]:
    """Names that users chose have a prefix, so that no two columns have the same."""
    columns, scorers = experiment.dataset.columns, list(experiment.scorers.values_list("name", flat=True))
    scored = [f"{part}.{name}" for name in scorers for part in ("score", "reason")]
    yield BYTE_ORDER_MARK + csv_lines([[*_FIRST, *(f"case.{name}" for name in columns), *scored, *_LAST]])
    trials = describe(experiment, experiment.trials.all())
    while some := list(islice(trials, TRIALS_AT_ONCE)):
        cases = experiment.dataset.cases_numbered(trial.case for trial in some)
        for trial in some:
            yield csv_lines([_row(trial, [cases[trial.case].get(name) for name in columns], scorers)])


def _row(trial: TrialOut, values: list[object], scorers: list[str]) -> list[object]:
    """An error's score is empty, never 0."""
    reasons = {name: detail.reason for name, detail in trial.details.items()}
    return [
        *(getattr(trial, name) for name in _FIRST),
        *(as_text(value) if isinstance(value, list | dict) else value for value in values),
        *(cell for name in scorers for cell in (trial.scores.get(name), reasons.get(name))),
        *(getattr(trial, name) for name in _LAST),
    ]
