"""What a process needs to drive a run of an experiment: its own ports, and the experiment's spend cap."""

from dataclasses import dataclass
from decimal import Decimal

from runtime.engine.calls.billing import rounded
from runtime.engine.calls.budget import dollars
from runtime.engine.ports import Journal
from runtime.engine.wiring import Ports
from runtime.events import ModelReply
from runtime.experiments.operands import Case
from runtime.experiments.sharing import REPLY_EVENTS, SharedReplies, shareable
from runtime.experiments.steps import StepInput
from runtime.experiments.trials import PinnedLadder, TrialDebugger
from studio import sql
from studio.experiments.models import Experiment, OpenRun, Score, Scorer, Trial, Variant
from studio.runs.driving.limits import Room
from studio.runs.models import Run
from studio.runs.storage.reading import read_events

_OPEN_SPEND = """
    SELECT sum(priced_usd), sum(reserved_usd) FILTER (WHERE status = 'running' AND driver <> '' AND runs_run.id <> %s)
    FROM experiments_openrun JOIN runs_run ON runs_run.id = run_id WHERE experiments_openrun.experiment_id = %s
"""
_SIBLINGS = """
    SELECT id, experiment_id, "case", run_id, earlier_run_id FROM experiments_trial WHERE repeat = %s AND (
        (experiment_id IN (%s, %s) AND "case" = %s) OR (experiment_id = %s AND case_digest = %s)
    )
"""


@dataclass(slots=True)
class SpendCap:
    """The `SpendLimit` of one run, which it shares with the experiment's other trials and judges."""

    run: Run
    limit: Decimal
    left: Decimal | None

    def measure(self) -> Room:
        experiment_id = self.run.experiment_id
        query = "SELECT max_spend, settled_usd FROM experiments_experiment WHERE id = %s"
        [(self.limit, settled)] = _amounts(sql.rows(query, experiment_id, lock="FOR NO KEY UPDATE"))
        [(paid, reserved)] = _amounts(sql.rows(_OPEN_SPEND, self.run.id, experiment_id))
        left = self.limit - settled - paid
        self.left = max(left, Decimal(0))
        return Room(left, reserved)

    def explain(self, amount: Decimal) -> str:
        return (
            f"A call could cost {dollars(amount)}, and {dollars(self.left or Decimal(0))} is left of the experiment's "
            f"maxSpend ({dollars(self.limit)}). Continue it with a higher maxSpend."
        )


@dataclass(frozen=True, slots=True)
class TrialPorts:
    pinned: PinnedLadder
    case: Case
    simulates_tools: bool
    shared: dict[str, ModelReply] | None
    cap: SpendCap

    def adjust(self, journal: Journal, ports: Ports) -> Ports:
        replies = ports.replies if self.shared is None else SharedReplies(self.shared, ports.replies)
        return Ports(self.pinned, replies, TrialDebugger(journal, self.case, simulates_tools=self.simulates_tools))


def load_ports(run: Run) -> TrialPorts:
    [opened] = sql.objects(OpenRun, "run_id = %s", run.id)
    experiment, trial = sql.get(Experiment, opened.experiment_id), sql.get(Trial, opened.trial_id)
    judge = sql.get(Scorer, opened.judge_id) if opened.judge_id else None
    pinned = (judge or sql.get(Variant, trial.variant_id)).pinned
    # Few ladders need more of their case than the inputs that the log has.
    needs_case = experiment.playground_id or any(ladder.ask_steps for ladder in pinned.ladders)
    case = experiment.dataset.cases_numbered([trial.case])[trial.case] if needs_case else {}
    if experiment.playground_id:
        pinned = pinned.model_copy(update={"slates": {pinned.program.id: StepInput.in_case(case).slates}})
    return TrialPorts(
        pinned,
        case,
        not experiment.live_tools,
        _shared_replies(run, experiment, trial, judge) if experiment.share and not run.dry_run else None,
        SpendCap(run, experiment.max_spend, max(experiment.max_spend - experiment.settled_usd, Decimal(0))),
    )


def _amounts(rows: list[tuple[Decimal | float | None, ...]]) -> list[list[Decimal]]:
    return [[rounded(Decimal(str(amount or 0))) for amount in row] for row in rows]


def _shared_replies(run: Run, experiment: Experiment, trial: Trial, judge: Scorer | None) -> dict[str, ModelReply]:
    # In the reused experiment the case may have moved, or had its expected answer corrected.
    reused = experiment.reuse_id
    siblings = sql.rows(_SIBLINGS, trial.repeat, experiment.id, reused, trial.case, reused, trial.case_digest)
    if judge:
        scores = Score.objects.filter(trial__in=[row[0] for row in siblings], scorer__name=judge.name)
        sources = list(scores.exclude(value=None).values_list("trial__experiment", "trial__case", "run"))
    else:
        sources = [row[1:] for row in siblings]
    replies: dict[str, ModelReply] = {}
    # The last wins: the case of the same number, and in this experiment.
    for source, _, *runs in sorted(sources, key=lambda row: (row[1] == trial.case, row[0] == experiment.id)):
        for run_id in (id for id in runs if id and id != run.id):
            replies |= shareable(read_events(run_id, only=REPLY_EVENTS), source)
    return replies
