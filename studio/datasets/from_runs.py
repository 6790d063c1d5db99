"""Cases made from runs. Each column takes its value from a source: `input.KEY`, or `answer`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from runtime.experiments.cases import Case, Table, check_columns, check_size, check_values
from runtime.ladder.inputs import BUILT_IN_INPUTS
from studio.accounts.models import User
from studio.datasets.editing import add_cases
from studio.datasets.files import table_refusals
from studio.datasets.library import save_dataset
from studio.datasets.models import DatasetVersion
from studio.refusals import Invalid
from studio.runs.access import readable_run
from studio.runs.models import ImportedFrom, Run
from studio.runs.search.queries import MAX_SELECTED_RUNS
from studio.runs.storage.reading import load_outline

CONTEXT = "input.context"
ANSWER = "answer"

_ANSWER_COLUMNS = ("answer", "expected", "target", "reference", "output")
_CONTEXT_COLUMNS = ("input", "context", "question", "prompt")


@dataclass(frozen=True)
class RunCase:
    run: Run
    values: dict[str, str]
    """By source."""


def read_runs(user: User, run_ids: Sequence[str]) -> list[RunCase]:
    if not 1 <= len(run_ids) <= MAX_SELECTED_RUNS:
        raise Invalid(f"Choose from 1 to {MAX_SELECTED_RUNS} runs to add to a dataset.")
    return [_read(readable_run(user, id)) for id in dict.fromkeys(run_ids)]


def sources_of(runs: Sequence[RunCase]) -> list[str]:
    inputs = dict.fromkeys(source for run in runs for source in run.values if source != ANSWER)
    return [*inputs, ANSWER]


def new_columns(sources: Sequence[str]) -> dict[str, str]:
    """A named input keeps its name, so that an experiment gives it back to the ladder."""
    named = {source.removeprefix("input."): source for source in sources if source not in (CONTEXT, ANSWER)}

    def unused(name: str) -> str:
        return unused(f"{name}_") if name in named else name

    return {unused("input"): CONTEXT, **named, unused("answer"): ANSWER}


def likely_sources(columns: Sequence[str], sources: Sequence[str]) -> dict[str, str]:
    """A first choice for an existing dataset's columns, which the user sees and may change."""
    chosen = {column: f"input.{column}" for column in columns if f"input.{column}" in sources}
    for source, names in (ANSWER, _ANSWER_COLUMNS), (CONTEXT, _CONTEXT_COLUMNS):
        free = {column.lower(): column for column in columns if column not in chosen}
        if source not in chosen.values() and (name := next((name for name in names if name in free), None)):
            chosen[free[name]] = source
    return chosen


@table_refusals()
def add_runs(
    user: User,
    name: str,
    runs: Sequence[RunCase],
    sources: Mapping[str, str] | None = None,
    answers: Mapping[str, str] | None = None,
) -> DatasetVersion:
    """Add a case for each run: to the dataset whose columns `sources` maps, or with none, to a new one.

    `answers` holds the corrected answers, by run id.
    """
    columns = new_columns(sources_of(runs)) if sources is None else sources
    cases: list[Case] = []
    for each in runs:
        values = each.values | {ANSWER: (answers or {}).get(each.run.id, each.values[ANSWER])}
        cases.append({column: values.get(source) for column, source in columns.items()})
    note = f"Added the run {runs[0].run.id}." if len(runs) == 1 else f"Added {len(runs)} runs."
    if sources is not None:
        return add_cases(user, name, cases, note=note)
    check_columns(list(columns), "The run")
    values_of_all = [value for case in cases for value in case.values()]
    check_size(len(cases), len(columns), sum(len(str(value)) for value in values_of_all))
    check_values([*columns, *values_of_all], "The run")
    return save_dataset(user, name, Table(list(columns), cases), note, base=0)


def _read(run: Run) -> RunCase:
    if run.imported_from == ImportedFrom.TRACE:
        raise Invalid("A run that was imported from a trace has no inputs to add to a dataset.")
    inputs = load_outline(run).top.inputs
    named = {f"input.{key}": text for key, text in inputs.items() if key not in BUILT_IN_INPUTS}
    return RunCase(run, {CONTEXT: inputs["context"], **named, ANSWER: run.output or ""})
