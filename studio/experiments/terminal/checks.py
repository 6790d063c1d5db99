"""Why `eval` should fail a build."""

from collections.abc import Iterator
from dataclasses import dataclass

from runtime.experiments.plan import Plan
from runtime.experiments.statistics import TIE
from runtime.ladder.wording import quote
from studio.experiments.schemas import ExperimentOut, VariantOut
from studio.figures import counted
from studio.refusals import Invalid


@dataclass(frozen=True, slots=True)
class Thresholds:
    min_score: float | None
    fail_if_worse: bool

    def check_applies_to(self, plan: Plan) -> None:
        """A threshold with nothing to measure would pass every build."""
        if not plan.scorers and (self.fail_if_worse or self.min_score is not None):
            flag = "--fail-if-worse" if self.fail_if_worse else "--min-score"
            raise Invalid(f'{flag} needs a score, and the plan has no "scorers".')

    def failures(self, result: ExperimentOut) -> Iterator[str]:
        if result.status != "completed":
            yield f"It stopped after {result.done:,} of {counted(result.trials, 'trial')}. {result.stop_reason or ''}"
        if result.errors:
            yield f"{counted(result.errors, 'trial')} had an error."
        for variant in result.variants:
            yield from self._under_minimum(variant)
            yield from self._worse(variant)

    def _under_minimum(self, variant: VariantOut) -> Iterator[str]:
        if self.min_score is None:
            return
        scorer, score = next(iter(variant.scores.items()))
        if score.mean is None:
            yield f"{quote(variant.name)} has no scored case, so it does not meet --min-score."
        elif score.mean < self.min_score - TIE:
            limit = f"--min-score {self.min_score:g}"
            yield f"{quote(variant.name)} scored {score.mean:g} on {quote(scorer)}, which is under {limit}."

    def _worse(self, variant: VariantOut) -> Iterator[str]:
        for scorer, score in variant.scores.items() if self.fail_if_worse else ():
            if score.vs_baseline and score.vs_baseline.verdict == "worse":
                yield f"{quote(variant.name)} is worse than the baseline on {quote(scorer)}."
