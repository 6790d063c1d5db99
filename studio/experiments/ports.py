"""What a process needs to drive a run of an experiment: its own ports, and the experiment's spend cap."""

from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Q, Sum

from runtime.engine.calls.billing import rounded
from runtime.engine.calls.budget import dollars
from runtime.engine.ports import Journal
from runtime.engine.wiring import Ports
from runtime.events import ModelReply
from runtime.experiments.operands import Case
from runtime.experiments.sharing import REPLY_EVENTS, SharedReplies, shareable
from runtime.experiments.steps import StepInput
from runtime.experiments.trials import PinnedLadder, TrialDebugger
from studio.experiments.models import Experiment, OpenRun, Score, Trial
from studio.runs.driving.limits import Room
from studio.runs.models import Run, Status
from studio.runs.storage.reading import read_events


@dataclass(slots=True)
class SpendCap:
    """The `SpendLimit` of one run, which it shares with the experiment's other trials and judges."""

    run: Run
    limit: Decimal
    left: Decimal | None

    def measure(self) -> Room:
        experiment = Experiment.objects.locked().get(id=self.run.experiment_id)
        holding = Q(run__status=Status.RUNNING) & ~Q(run__driver="") & ~Q(run=self.run.id)
        sums = experiment.open_runs.aggregate(
            paid=Sum("run__priced_usd", default=0), reserved=Sum("run__reserved_usd", filter=holding, default=0)
        )
        self.limit = experiment.max_spend
        left = self.limit - experiment.settled_usd - rounded(sums["paid"])
        self.left = max(left, Decimal(0))
        return Room(left, rounded(sums["reserved"]))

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
    opened = OpenRun.objects.select_related("experiment__dataset", "trial__variant", "judge").get(run=run)
    experiment, trial = opened.experiment, opened.trial
    pinned = (opened.judge or trial.variant).pinned
    # Few ladders need more of their case than the inputs that the log has.
    needs_case = experiment.playground_id or any(ladder.ask_steps for ladder in pinned.ladders)
    case = experiment.dataset.cases_numbered([trial.case])[trial.case] if needs_case else {}
    if experiment.playground_id:
        pinned = pinned.model_copy(update={"slates": {pinned.program.id: StepInput.in_case(case).slates}})
    return TrialPorts(
        pinned,
        case,
        not experiment.live_tools,
        _shared_replies(opened) if experiment.share and not run.dry_run else None,
        SpendCap(run, experiment.max_spend, max(experiment.max_spend - experiment.settled_usd, Decimal(0))),
    )


def _shared_replies(opened: OpenRun) -> dict[str, ModelReply]:
    experiment, trial = opened.experiment, opened.trial
    same = Q(experiment=experiment.id, case=trial.case)
    if experiment.reuse_id:  # The case may have moved, or had its expected answer corrected.
        same |= Q(experiment=experiment.reuse_id, case=trial.case)
        same |= Q(experiment=experiment.reuse_id, case_digest=trial.case_digest)
    siblings = Trial.objects.filter(same, repeat=trial.repeat).order_by()
    if opened.judge:
        scores = Score.objects.filter(trial__in=siblings, scorer__name=opened.judge.name).exclude(value=None)
        sources = [(*row, None) for row in scores.values_list("trial__experiment", "trial__case", "run")]
    else:
        sources = list(siblings.values_list("experiment", "case", "run", "earlier_run"))  # type: ignore[arg-type]
    replies: dict[str, ModelReply] = {}
    # The last wins: the case of the same number, and in this experiment.
    for source, _, *runs in sorted(sources, key=lambda row: (row[1] == trial.case, row[0] == experiment.id)):
        for run_id in (id for id in runs if id and id != opened.run_id):
            replies |= shareable(read_events(run_id, Q(type__in=REPLY_EVENTS)), source)
    return replies
