"""An experiment's trials, in a list or by case."""

import json
from collections import defaultdict
from collections.abc import Iterator

from django.db.models import Max, Min, QuerySet

from runtime.experiments.funnel import IN_TARGET
from runtime.experiments.statistics import TIE
from runtime.experiments.wording import describe_loss
from runtime.ladder.wording import quote, shorten, suggest
from runtime.wire import as_text
from studio.experiments import schemas
from studio.experiments.models import Experiment, Scorer, Trial
from studio.experiments.results import case_scores, with_errors
from studio.refusals import Invalid

PAGE_CHARACTERS = 8_000_000
SHOWN_CHARACTERS = 600
TRIALS_AT_ONCE = 200
TRIALS_IN_A_GRID = 4000


def describe(experiment: Experiment, trials: QuerySet[Trial]) -> Iterator[schemas.TrialOut]:
    variants = dict(experiment.variants.values_list("id", "name"))
    scorers = dict(experiment.scorers.values_list("id", "name"))
    ids = list(trials.values_list("id", flat=True))  # No cursor stays open while a download waits.
    for start in range(0, len(ids), TRIALS_AT_ONCE):
        for trial in Trial.objects.filter(id__in=ids[start : start + TRIALS_AT_ONCE]).prefetch_related("scores"):
            yield _trial(trial, variants[trial.variant_id], scorers)


def trials_page(experiment: Experiment, query: schemas.TrialsQuery) -> schemas.TrialsOut:
    page, room = [], PAGE_CHARACTERS
    for trial in describe(experiment, experiment.trials.all()[query.offset : query.offset + query.limit]):
        page.append(trial)
        if (room := room - len(trial.output or "")) < 0:
            break
    return schemas.TrialsOut(trials=page, more=experiment.trials.count() > query.offset + len(page))


def cases_page(experiment: Experiment, query: schemas.CasesQuery) -> schemas.CasesOut:
    found = filtered_cases(experiment, _scorer(experiment, query.scorer))
    matching = sorted(found[query.only]) if query.only else range(1, experiment.case_count + 1)
    limit = min(query.limit, max(1, TRIALS_IN_A_GRID * experiment.case_count // experiment.trial_count))
    numbers = list(matching[query.offset : query.offset + limit])
    trials = defaultdict(list)
    for trial in describe(experiment, experiment.trials.filter(case__in=numbers)):
        trials[trial.case].append(trial.model_copy(update={"output": trial.output and _short(trial.output)}))
    values = experiment.dataset.cases_numbered(numbers)
    cases = [
        schemas.CaseOut(case=n, values={name: _short(cell) for name, cell in values[n].items()}, trials=trials[n])
        for n in numbers
    ]
    return schemas.CasesOut(cases=cases, count=len(matching), counts={name: len(each) for name, each in found.items()})


def filtered_cases(experiment: Experiment, scorer: Scorer | None) -> dict[schemas.CaseFilter, set[int]]:
    """Failures have a score under 1, regressions a variant under the baseline, and disagreements unequal scores."""
    errors = set(with_errors(experiment).values_list("case", flat=True))
    if scorer is None:
        return {"failures": set(), "errors": errors, "regressions": set(), "disagreements": set()}
    scores = scorer.scores.exclude(value=None).values_list("trial__case")
    ranges = list(scores.annotate(low=Min("value"), high=Max("value")).filter(low__lt=1))
    means = case_scores(scorer)
    baseline = means[experiment.variants.values_list("id", flat=True)[0]]
    return {
        "failures": {case for case, _, _ in ranges},
        "errors": errors,
        "regressions": {case for each in means.values() for case in each if each[case] < baseline.get(case, 0) - TIE},
        "disagreements": {case for case, low, high in ranges if high - low > TIE},
    }


def _scorer(experiment: Experiment, name: str | None) -> Scorer | None:
    scorers = {scorer.name: scorer for scorer in experiment.scorers.defer("pinned_ladder")}
    if name and name not in scorers:
        raise Invalid(f"This experiment has no scorer {quote(name)}.{suggest(name, scorers)}")
    return scorers[name] if name else next(iter(scorers.values()), None)


def _short(cell: object) -> str:
    return "" if cell is None else shorten(as_text(cell), SHOWN_CHARACTERS)


def _trial(trial: Trial, variant: str, scorers: dict[int, str]) -> schemas.TrialOut:
    by_id = {score.scorer_id: score for score in trial.scores.all()}
    scores = {name: by_id[id] for id, name in scorers.items() if id in by_id}
    errors = (f"{name}: {score.reason}" for name, score in scores.items() if score.value is None)
    first = by_id.get(next(iter(scorers), 0))
    path = json.loads(trial.path) if trial.path and first and first.value != 1 else None
    return schemas.TrialOut(
        **{name: getattr(trial, name) for name in ("case", "repeat", "status", "run_id", "output", "duration_ms")},
        variant=variant,
        scores=dict.fromkeys(scorers.values()) if trial.error else {name: each.value for name, each in scores.items()},
        details={name: schemas.ScoreDetail(reason=each.reason, run_id=each.run_id) for name, each in scores.items()},
        error=trial.error or next(errors, None),
        note=trial.note or None,
        loss=None if path is None else describe_loss(path),
        loss_step_id=list(path)[-1].rpartition(IN_TARGET)[2] if path else None,
        cost_usd=None if trial.duration_ms is None else trial.cost_usd,
    )
