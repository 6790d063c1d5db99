"""What a process needs to drive a run of an experiment: its own ports, and the experiment's spend cap."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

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
from studio.datasets.models import DatasetVersion
from studio.experiments.models import Score, read_pinned
from studio.runs.driving.limits import Room
from studio.runs.models import Run
from studio.runs.storage.reading import read_events

_SUBJECT = """
    SELECT coalesce(judge.pinned_ladder, variant.pinned_ladder), judge.name, "case", case_digest, repeat,
        dataset_id, playground_id, reuse_id, live_tools, share, max_spend, settled_usd
    FROM experiments_openrun AS opened
    JOIN experiments_experiment AS experiment ON experiment.id = opened.experiment_id
    JOIN experiments_trial AS trial ON trial.id = opened.trial_id
    JOIN experiments_variant AS variant ON variant.id = trial.variant_id
    LEFT JOIN experiments_scorer AS judge ON judge.id = opened.judge_id
    WHERE opened.run_id = %s
"""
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
        self.limit, settled = map(_dollars, *sql.rows(query, experiment_id, lock="FOR NO KEY UPDATE"))
        paid, reserved = map(_dollars, *sql.rows(_OPEN_SPEND, self.run.id, experiment_id))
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


class _Subject(NamedTuple):
    """What a run is the trial or the judge of."""

    pinned_ladder: str
    judge: str | None
    case: int
    case_digest: str
    repeat: int
    dataset: int
    playground: str
    reused: str | None
    live_tools: bool
    share: bool
    max_spend: Decimal | float
    settled: Decimal | float


def load_ports(run: Run) -> TrialPorts:
    [subject] = map(_Subject._make, sql.rows(_SUBJECT, run.id))
    pinned, case = read_pinned(subject.pinned_ladder), {}
    # Few ladders need more of their case than the inputs that the log has.
    if subject.playground or any(ladder.ask_steps for ladder in pinned.ladders):
        case = DatasetVersion.objects.get(id=subject.dataset).cases_numbered([subject.case])[subject.case]
    if subject.playground:
        pinned = pinned.model_copy(update={"slates": {pinned.program.id: StepInput.in_case(case).slates}})
    limit = _dollars(subject.max_spend)
    return TrialPorts(
        pinned,
        case,
        not subject.live_tools,
        _shared_replies(run, subject) if subject.share and not run.dry_run else None,
        SpendCap(run, limit, max(limit - _dollars(subject.settled), Decimal(0))),
    )


def _dollars(amount: Decimal | float | None) -> Decimal:
    """SQLite gives floats."""
    return rounded(Decimal(str(amount or 0)))


def _shared_replies(run: Run, subject: _Subject) -> dict[str, ModelReply]:
    own, reused = run.experiment_id, subject.reused
    # In the reused experiment the case may have moved, or had its expected answer corrected.
    siblings = sql.rows(_SIBLINGS, subject.repeat, own, reused, subject.case, reused, subject.case_digest)
    sources = [row[1:] for row in siblings]
    if subject.judge is not None:
        scores = Score.objects.filter(trial__in=[row[0] for row in siblings], scorer__name=subject.judge)
        sources = list(scores.exclude(value=None).values_list("trial__experiment", "trial__case", "run"))
    replies: dict[str, ModelReply] = {}
    # The last wins: the case of the same number, and in this experiment.
    for source, _, *runs in sorted(sources, key=lambda row: (row[1] == subject.case, row[0] == own)):
        for run_id in (id for id in runs if id and id != run.id):
            replies |= shareable(read_events(run_id, only=REPLY_EVENTS), source)
    return replies
