"""An experiment's summary, worked out from its trials and scores."""

import json
from collections import defaultdict
from decimal import Decimal
from typing import Any

from django.db.models import Avg, Count, Q, QuerySet, Sum

from runtime.engine.calls.billing import rounded
from runtime.engine.calls.settings import main_model
from runtime.experiments import statistics, wording
from runtime.experiments.funnel import Path, funnel_of
from studio.experiments import schemas
from studio.experiments.models import Experiment, Score, Scorer, Trial, Variant

DONE = Q(status=Trial.Status.DONE)
_ANSWERED = Q(error="", duration_ms__isnull=False)
"""A run that a provider cut short would make its variant look cheap and quick."""

Totals = dict[str, Any]


def brief(experiment: Experiment) -> schemas.ExperimentBrief:
    same = ("id", "name", "status", "repeats", "has_unpriced_calls", "max_spend", "created_at", "ended_at")
    return schemas.ExperimentBrief(
        **{name: getattr(experiment, name) for name in same},
        user=experiment.user.username,
        stop_reason=experiment.stop_reason or None,
        dataset=experiment.dataset.name,
        dataset_version=experiment.dataset.number,
        cases=experiment.case_count,
        trials=experiment.trial_count,
        done=experiment.trials.filter(DONE).count(),
        spent_usd=experiment.spend(),
    )


def summary(experiment: Experiment) -> schemas.ExperimentOut:
    head, variants, scorers = brief(experiment), list(experiment.variants.all()), list(experiment.scorers.all())
    totals, paths = _totals(experiment), _paths(experiment)
    scores = {scorer.name: _summarize(scorer, variants, totals) for scorer in scorers}
    judge_costs = _judge_costs([scorer for scorer in scorers if scorer.is_judge])
    return schemas.ExperimentOut(
        **dict(head),
        errors=with_errors(experiment).count(),
        shared_calls=sum(each["shared"] for each in totals.values()),
        reuse=_reuse(experiment, sum(each["reused"] for each in totals.values())),
        input=experiment.input_column,
        columns=experiment.dataset.columns,
        scorers=[schemas.ScorerOut(name=scorer.name, is_judge=scorer.is_judge) for scorer in scorers],
        variants=[
            _variant(
                variant,
                totals[variant.pk],
                paths[variant.pk],
                scores={name: summaries[index] for name, summaries in scores.items()},
                judge_cost_usd=judge_costs.get(variant.pk, Decimal(0)),
            )
            for index, variant in enumerate(variants)
        ],
    )


def with_errors(experiment: Experiment) -> QuerySet[Trial]:
    failed_scores = Score.objects.filter(scorer__experiment=experiment, value=None)
    return experiment.trials.filter(~Q(error="") | Q(id__in=failed_scores.values("trial"))).order_by()


def case_scores(scorer: Scorer) -> dict[int, dict[int, float]]:
    """By variant and case, the mean of the repeats that have a score."""
    means: dict[int, dict[int, float]] = defaultdict(dict)
    rows = scorer.scores.exclude(value=None).values_list("trial__variant", "trial__case").annotate(Avg("value"))
    for variant, case, mean in rows:
        means[variant][case] = mean
    return means


def _totals(experiment: Experiment) -> dict[int, Totals]:
    rows = experiment.trials.order_by().values("variant")
    sums = rows.annotate(
        done=Count("id", filter=DONE),
        errors=Count("id", filter=~Q(error="")),
        unpriced=Count("id", filter=Q(cost_usd=None)),
        cost=Sum("cost_usd", default=0),
        mean_cost=Avg("cost_usd", filter=_ANSWERED, default=0),
        duration=Avg("duration_ms", filter=_ANSWERED),
        shared=Sum("shared_calls"),
        reused=Sum("reused_calls"),
    )
    return defaultdict(lambda: defaultdict(int, duration=None), {row["variant"]: dict(row) for row in sums})


def _paths(experiment: Experiment) -> dict[int, list[tuple[Path, int]]]:
    paths = defaultdict(list)
    rows = experiment.trials.exclude(path="").order_by().values_list("variant", "path").annotate(Count("id"))
    for variant, path, count in rows:
        paths[variant].append((json.loads(path), count))
    return paths


def _judge_costs(judges: list[Scorer]) -> dict[int, Decimal | None]:
    rows = Score.objects.filter(scorer__in=judges).values_list("trial__variant")
    sums = rows.annotate(Sum("cost_usd"), unpriced=Count("id", filter=Q(cost_usd=None)))
    return {variant: None if unpriced else rounded(cost) for variant, cost, unpriced in sums}


def _summarize(scorer: Scorer, variants: list[Variant], totals: dict[int, Totals]) -> list[schemas.ScoreSummary]:
    by_variant = case_scores(scorer)
    errors = dict(scorer.scores.filter(value=None).values_list("trial__variant").annotate(Count("id")))
    baseline, *others = scored = [by_variant[variant.pk] for variant in variants]
    estimates = [statistics.estimate(list(each.values())) for each in scored]
    comparisons = [
        schemas.ComparisonOut(**dict(each), summary=wording.describe_comparison(variant.name, variants[0].name, each))
        for variant, each in zip(variants[1:], statistics.compare(baseline, others), strict=True)
    ]
    points = {
        variant.pk: (float(cost), each.mean)
        for variant, each in zip(variants, estimates, strict=True)
        if each.mean is not None
        and not variant.pinned.options.dry_run
        and (cost := _amount(totals[variant.pk], "mean_cost")) is not None
    }
    on_frontier = dict(zip(points, statistics.frontier(list(points.values())), strict=True))
    return [
        schemas.ScoreSummary(
            **dict(estimate),
            scored=len(cases),
            errors=errors.get(variant.pk, 0) + totals[variant.pk]["errors"],
            vs_baseline=comparison,
            on_frontier=on_frontier.get(variant.pk, False),
        )
        for variant, cases, estimate, comparison in zip(variants, scored, estimates, [None, *comparisons], strict=True)
    ]


def _variant(variant: Variant, totals: Totals, paths: list[tuple[Path, int]], **more: Any) -> schemas.VariantOut:
    program = variant.pinned.program
    funnel = funnel_of(variant.pinned.programs, paths)
    return schemas.VariantOut(
        name=variant.name,
        ladder=program.id,
        version=program.version,
        model=main_model(program.ladder, variant.pinned.options),
        done=totals["done"],
        errors=totals["errors"],
        cost_usd=_amount(totals, "cost"),
        cost_per_trial_usd=None if totals["duration"] is None else _amount(totals, "mean_cost"),
        duration_ms=None if totals["duration"] is None else round(totals["duration"]),
        funnel=funnel,
        funnel_summary=wording.describe_funnel(funnel),
        **more,
    )


def _amount(totals: Totals, name: str) -> Decimal | None:
    return None if totals["unpriced"] else rounded(Decimal(totals[name]))


def _reuse(experiment: Experiment, calls: int) -> schemas.Reuse | None:
    if earlier := experiment.reuse:
        return schemas.Reuse(id=earlier.id, name=earlier.name, created_at=earlier.created_at, calls=calls)
    return schemas.Reuse(id=None, name=None, created_at=None, calls=calls) if calls else None
