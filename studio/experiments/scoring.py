"""From the runs of a trial that have ended to its result and its scores."""

from dataclasses import dataclass, field
from decimal import Decimal

from runtime.experiments import scorers
from runtime.experiments.funnel import path_of
from runtime.experiments.operands import Case
from runtime.experiments.outcomes import Outcome, outcome_of
from runtime.experiments.scorers import NO_ANSWER, CodeScorer, ConditionScorer, JudgeScorer, Scoring, read_judgement
from runtime.wire import as_json
from studio.experiments.models import OpenRun, Score, Scorer, Trial
from studio.runs.storage.reading import read_outcomes


@dataclass(slots=True)
class TrialScoring:
    """A trial that a round is working on. Nothing here is stored until the round is."""

    trial: Trial
    case: Case
    scored: set[int]
    """The scorers that have given it a score, or whose judge is at work."""
    new_scores: list[Score] = field(default_factory=list)
    outcome: Outcome | None = None

    def take(self, ended: OpenRun) -> None:
        outcome = _outcome(ended.run_id)
        if ended.judge_id:
            score = _judgement(outcome)
            return self._add(ended.judge_id, score, run_id=ended.run_id, cost_usd=outcome.cost_usd)
        trial, self.outcome = self.trial, outcome
        trial.output, trial.error, trial.note = outcome.output, outcome.error, outcome.note
        trial.cost_usd, trial.duration_ms = outcome.cost_usd, outcome.duration_ms
        trial.shared_calls = outcome.shared_calls[trial.experiment_id]
        trial.reused_calls = outcome.shared_calls.total() - trial.shared_calls
        return None

    def load_for_funnel(self, first: Scorer) -> None:
        """When the first scorer is new, or tried again."""
        if self.outcome is None and self.missing([first]) and not first.is_judge and self.trial.run_id:
            self.outcome = _outcome(self.trial.run_id)

    def missing(self, all_scorers: list[Scorer]) -> list[Scorer]:
        return [] if self.trial.error else [each for each in all_scorers if each.pk not in self.scored]

    async def score(self, all_scorers: list[Scorer], scoring: Scoring) -> None:
        """With every scorer that needs no run."""
        for row in self.missing(all_scorers):
            if not isinstance(scorer := row.definition, JudgeScorer):
                self._add(row.pk, score := await scorer.score(self.trial.output, self.case, scoring))
                if row is all_scorers[0] and score.value is not None:
                    await self._trace(scorer, score, scoring)
            elif self.trial.output is None:
                self._add(row.pk, NO_ANSWER)

    def fail_judge(self, judge: Scorer, why: str) -> None:
        self._add(judge.pk, scorers.Score(None, f"The judge could not start. {why}"))

    async def _trace(self, scorer: ConditionScorer | CodeScorer, answers: scorers.Score, scoring: Scoring) -> None:
        known = {self.trial.output: answers.passes}

        async def passes(output: str) -> bool:
            if output not in known:
                known[output] = (await scorer.score(output, self.case, scoring)).passes
            return known[output]

        if self.outcome and not self.outcome.error:
            self.trial.path = as_json(await path_of(self.outcome.steps, passes))

    def _add(
        self, scorer_id: int, score: scorers.Score, run_id: str | None = None, cost_usd: Decimal | None = Decimal(0)
    ) -> None:
        self.scored.add(scorer_id)
        row = Score(trial=self.trial, scorer_id=scorer_id, value=score.value, reason=score.reason)
        row.run_id, row.cost_usd = run_id, cost_usd
        self.new_scores.append(row)


def _outcome(run_id: str | None) -> Outcome:
    return outcome_of(read_outcomes(run_id) if run_id else ())


def _judgement(outcome: Outcome) -> scorers.Score:
    if outcome.output is None:
        return scorers.Score(None, f"The judge gave no answer. {outcome.error or outcome.note}")
    return read_judgement(outcome.output)
