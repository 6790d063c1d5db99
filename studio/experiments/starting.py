"""Checking a plan, and storing it as an experiment. A scheduler takes it from there."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal

from django.db import transaction

from runtime.engine.calls.settings import models_of
from runtime.engine.starting import lowest_ceilings
from runtime.events import Program
from runtime.experiments import inputs, scorers
from runtime.experiments.operands import Case, cell_text
from runtime.experiments.plan import MAX_SCORERS, MAX_TRIALS, Plan
from runtime.experiments.trials import PinnedLadder
from runtime.ladder.wording import quote, suggest
from runtime.providers.port import Usage
from studio.accounts.models import User
from studio.datasets.library import find_dataset
from studio.datasets.models import DatasetVersion
from studio.experiments.controls import reopened
from studio.experiments.models import Experiment, Scorer, Trial, Variant
from studio.experiments.pinning import LadderPinner
from studio.experiments.schemas import PlanPreview
from studio.ladders.library import maxima
from studio.providers.catalog import catalog
from studio.refusals import Conflict, Invalid, NotFound, OverLimit, Refusal
from studio.runs.access import runtime_refusals
from studio.runs.quota import check_quota, remaining_quota
from studio.runs.storage.usage import check_storage

RUNNING_PER_USER = 20
CASES_AT_ONCE = 1000
NO_FILES: Mapping[str, Program] = {}


@dataclass(frozen=True, slots=True)
class Draft:
    """An experiment that has passed every check, and is not stored yet."""

    experiment: Experiment
    variants: list[Variant]
    scorers: list[Scorer]

    @transaction.atomic
    def start(self, reserved_by: str = "") -> Experiment:
        """`reserved_by` is the command that will schedule it."""
        experiment, user = self.experiment, self.experiment.user
        check_storage(user)
        if not all(each.options.dry_run for each in self._ladders):
            check_quota(user)
        if user.experiments.filter(status=Experiment.Status.RUNNING).count() >= RUNNING_PER_USER:
            raise OverLimit(f"You have {RUNNING_PER_USER} experiments running. Stop one, or wait for one to end.")
        experiment.reserved_by = reserved_by
        experiment.save(force_insert=True)
        for row in (*self.variants, *self.scorers):
            row.save()
        return experiment

    def preview(self) -> PlanPreview:
        experiment, providers = self.experiment, catalog()
        each_variant = experiment.case_count * experiment.repeats
        runs = [(variant.pinned, each_variant) for variant in self.variants]
        runs += [(scorer.pinned, experiment.trial_count) for scorer in self.scorers if scorer.is_judge]
        by_ceilings, unpriced = Decimal(0), set()
        for pinned, count in (each for each in runs if not each[0].options.dry_run):
            models = {model for ladder in pinned.ladders for model in models_of(ladder, pinned.options)}
            targets = {model: providers.resolve(model) for model in models}
            prices = {model: each.provider.price(each.model, Usage.of(1, 1)) for model, each in targets.items()}
            unpriced |= {model for model, price in prices.items() if price is None}
            if any(prices.values()):
                by_ceilings += count * lowest_ceilings(pinned.program.ladder, pinned.options.budget, maxima()).max_spend
        limits = (by_ceilings, experiment.max_spend, remaining_quota(experiment.user))
        return PlanPreview(
            cases=experiment.case_count,
            variants=[variant.name for variant in self.variants],
            trials=experiment.trial_count,
            at_most_usd=min(limit for limit in limits if limit is not None),
            unpriced_models=sorted(unpriced),
        )

    @property
    def _ladders(self) -> list[PinnedLadder]:
        return [*(each.pinned for each in self.variants), *(each.pinned for each in self.scorers if each.is_judge)]


@runtime_refusals()
def draft(
    user: User, plan: Plan, *, dataset: DatasetVersion | None = None, files: Mapping[str, Program] = NO_FILES
) -> Draft:
    """`dataset` stands in for the plan's, and `files` for the ladders that it names so."""
    dataset, planned = dataset or find_dataset(user, plan.dataset), plan.all_variants()
    case_count = min(dataset.size, plan.limit or dataset.size)
    if not case_count:
        raise Invalid(f"The dataset {quote(dataset.name)} has no cases.")
    if (trial_count := case_count * len(planned) * plan.repeats) > MAX_TRIALS:
        raise Invalid(f'This plan has {trial_count:,} trials, and the limit is {MAX_TRIALS:,}. Set "limit".')
    experiment = Experiment(
        id=f"exp_{uuid.uuid4().hex}",
        user=user,
        name=plan.name,
        plan=plan.model_dump_json(exclude_unset=True),
        dataset=dataset,
        input_column=inputs.context_column(plan.input, dataset.columns),
        case_count=case_count,
        repeats=plan.repeats,
        trial_count=trial_count,
        live_tools=plan.tools == "live",
        share=plan.share,
        reuse=_earlier(user, plan.reuse) if plan.reuse else None,
        max_spend=plan.max_spend,
    )
    pinner, variants = LadderPinner(user, files, live_tools=experiment.live_tools), []
    for each in planned:
        with _about(f"Variant {quote(each.name)}" if len(planned) > 1 else ""):
            pinned, version = pinner.pin(each.ladder or "", each.options, each.inputs)
            inputs.check_columns(pinned, dataset.columns, has_context=experiment.input_column is not None)
        variants.append(
            Variant(experiment=experiment, name=each.name, version=version, pinned_ladder=pinned.model_dump_json())
        )
    rows = [_scorer(experiment, scorer, pinner) for scorer in plan.scorers]
    _check_cases(experiment, variants, rows)
    return Draft(experiment, variants, rows)


@runtime_refusals()
def add_scorers(experiment: Experiment, added: Sequence[scorers.Scorer]) -> None:
    """Score the answers that it has. No ladder but a new judge is run."""
    pinner = LadderPinner(experiment.user, NO_FILES, live_tools=experiment.live_tools)
    rows = [_scorer(experiment, scorer, pinner) for scorer in added]
    _check_cases(experiment, [], rows)
    with reopened(experiment) as before:
        if before != Experiment.Status.COMPLETED:
            raise Conflict(f"This experiment is {before}. Add scorers once it has completed.")
        names = list(experiment.scorers.values_list("name", flat=True))
        for row in rows:
            if row.name in names:
                raise Conflict(f"This experiment already has a scorer named {quote(row.name)}.")
            names.append(row.name)
            row.save()
        if len(names) > MAX_SCORERS:
            raise Invalid(f"An experiment may have {MAX_SCORERS} scorers.")
        experiment.trials.filter(error="").update(status=Trial.Status.SCORING)


def _earlier(user: User, id: str) -> Experiment:
    if found := user.experiments.filter(id=id).first():
        return found
    raise NotFound(f'"reuse": you have no experiment with the id {quote(id)}.')


def _scorer(experiment: Experiment, scorer: scorers.Scorer, pinner: LadderPinner) -> Scorer:
    row = Scorer(experiment=experiment, name=scorer.name, plan=scorer.model_dump_json(exclude_unset=True))
    columns = experiment.dataset.columns
    with _about(f"Scorer {quote(scorer.name)}"):
        if isinstance(scorer, scorers.JudgeScorer):
            pinned, row.version = pinner.pin(scorer.ladder, scorer.options, {})
            inputs.check_columns(pinned, columns, has_context=True)
            row.pinned_ladder = pinned.model_dump_json()
        for column in scorer.columns if isinstance(scorer, scorers.ConditionScorer) else ():
            if column not in columns:
                raise Invalid(f"The dataset has no column {quote(column)}.{suggest(column, columns)}")
    return row


def _check_cases(experiment: Experiment, variants: list[Variant], rows: list[Scorer]) -> None:
    """Variants that differ only in their models or knobs take the same inputs, and are checked once."""
    distinct = {(each.pinned.program.source, repr(each.pinned.inputs)): each.pinned for each in variants}.values()
    judges = [each for each in rows if each.is_judge]
    for number, case in _cases(experiment):
        with _about(f"Case {number}"):
            for pinned in distinct:
                inputs.check_case(pinned, case, cell_text(case, experiment.input_column))
        for judge in judges:
            with _about(f"Case {number}, for the scorer {quote(judge.name)}"):
                inputs.check_case(judge.pinned, case, "an answer")


def _cases(experiment: Experiment) -> Iterator[tuple[int, Case]]:
    for start in range(0, experiment.case_count, CASES_AT_ONCE):
        count = min(CASES_AT_ONCE, experiment.case_count - start)
        yield from enumerate(experiment.dataset.cases(start, count), start + 1)


@contextmanager
def _about(subject: str) -> Iterator[None]:
    """Says which part of the plan a refusal is about."""
    try:
        with runtime_refusals():
            yield
    except Refusal as refusal:
        raise type(refusal)(f"{subject}: {refusal.detail}" if subject else refusal.detail, **refusal.extra) from None
