"""One round of an experiment: read the runs that have ended, score them, and in one transaction start the next."""

from collections import defaultdict
from decimal import Decimal

from runtime.engine.starting import RefusedError
from runtime.experiments.scorers import Scoring
from studio import sql
from studio.experiments import controls
from studio.experiments.launching import Launch, TrialLauncher, save_trials
from studio.experiments.models import Experiment, OpenRun, Score, Trial
from studio.experiments.scoring import TrialScoring
from studio.refusals import Refusal
from studio.runs import controls as run_controls
from studio.runs.driving.crashes import CRASHES_BEFORE_PAUSE
from studio.runs.driving.locks import driver_transaction
from studio.runs.models import ACTIVE, ENDED, Status
from studio.runs.quota import why_suspended
from studio.runs.storage.usage import check_storage

_RESULT = ("status", "output", "error", "note", "cost_usd", "duration_ms", "shared_calls", "reused_calls", "path")
_RUN = ("run__status", "run__priced_usd", "run__cost_usd")


class Round:
    """Only the process that has reserved the experiment makes one, so nobody else changes what it has read."""

    def __init__(self, launcher: TrialLauncher, driver: str) -> None:
        self._launcher, self._driver, experiment = launcher, driver, launcher.experiment
        self._scorers = list(experiment.scorers.all())
        opened = list(experiment.open_runs.select_related("run").only("experiment", "trial", "judge", *_RUN))
        self._ended = [each for each in opened if each.run is None or each.run.status in ENDED]
        self._going = [each for each in opened if each not in self._ended]
        room = max(0, launcher.runs_at_once - len(opened))
        unscored = list(experiment.trials.filter(status=Trial.Status.SCORING).order_by("id")[:room])
        self._scoring = self._take([*Trial.objects.filter(id__in=[each.trial_id for each in self._ended]), *unscored])
        self.has_more = bool(unscored)
        """The next round need not wait for a run."""
        self.open_runs = len(self._going)

    def _take(self, trials: list[Trial]) -> list[TrialScoring]:
        if not trials:
            return []
        cases = self._launcher.experiment.dataset.cases_numbered({trial.case for trial in trials})
        scored: dict[int, set[int]] = defaultdict(set)
        judging = [(each.trial_id, each.judge_id) for each in self._going if each.judge_id]
        for trial_id, scorer_id in (*Score.objects.filter(trial__in=trials).values_list("trial", "scorer"), *judging):
            scored[trial_id].add(scorer_id)
        by_id = {trial.pk: TrialScoring(trial, cases[trial.case], scored[trial.pk]) for trial in trials}
        for ended in self._ended:
            by_id[ended.trial_id].take(ended)
        for each in by_id.values() if self._scorers else ():
            each.load_for_funnel(self._scorers[0])
        return list(by_id.values())

    async def score(self, scoring: Scoring) -> None:
        for each in self._scoring:
            await each.score(self._scorers, scoring)

    def store(self) -> bool:
        """Returns whether another round is due."""
        with driver_transaction(self._driver):
            mine = Experiment.objects.locked().filter(id=self._launcher.experiment.id, reserved_by=self._driver)
            if (current := mine.select_related("user").first()) is None:
                return False
            before = vars(current).copy()
            self._settle(current)
            is_running = current.status == Experiment.Status.RUNNING
            reason = self._reason_to_stop(current) if is_running else None
            may_start = is_running and not reason
            launches = [judge for each in self._scoring for judge in self._move_on(each, may_start=may_start)]
            save_trials([each.trial for each in self._scoring], *_RESULT)
            sql.create(score for each in self._scoring for score in each.new_scores)
            if may_start and (room := self._launcher.runs_at_once - len(self._going) - len(launches)) > 0:
                launches += self._next_trials(current, room)
            self.has_more &= may_start
            self.open_runs += len(launches)
            if launches:
                self._launcher.start(launches)
            else:
                self._end_if_idle(current, reason)
            changed = [name for name, value in vars(current).items() if before.get(name) != value]
            current.save(update_fields=changed)
            return current.needs_scheduler

    def _settle(self, current: Experiment) -> None:
        runs = [each.run for each in self._ended if each.run]
        current.settled_usd += sum((run.priced_usd for run in runs), Decimal(0))
        current.has_unpriced_calls |= any(run.cost_usd is None for run in runs)
        OpenRun.objects.filter(id__in=[each.pk for each in self._ended]).delete()

    def _reason_to_stop(self, current: Experiment) -> str | None:
        """Why no run may start. With none, the runs that a stop or an outage paused go on."""
        paused = list(controls.open_runs(current).filter(status=Status.PAUSED)) if self._going else []
        if why := why_suspended(current.user) or next((r.error for r in paused if r.pause_reason == "blocked"), None):
            return why
        try:
            check_storage(current.user)
            for run in (run for run in paused if run.pause_reason != "input"):
                is_to_blame = run.crashes_caused >= CRASHES_BEFORE_PAUSE
                (run_controls.abort if is_to_blame else run_controls.resume_paused)(run, current.user)
        except Refusal as refusal:
            return refusal.detail
        return None

    def _move_on(self, each: TrialScoring, *, may_start: bool) -> list[Launch]:
        """Give the trial its status. Returns the judges that it lacks."""
        trial, judges = each.trial, []
        for judge in each.missing(self._scorers) if may_start else ():
            try:
                judges.append(self._launcher.prepare(trial, judge, each.case, trial.output or ""))
            except RefusedError as refusal:
                each.fail_judge(judge, str(refusal))
        if judges or any(going.trial_id == trial.pk for going in self._going):
            trial.status = Trial.Status.RUNNING
        else:
            trial.status = Trial.Status.SCORING if each.missing(self._scorers) else Trial.Status.DONE
        return judges

    def _next_trials(self, current: Experiment, room: int) -> list[Launch]:
        """Answers that lack a score come first."""
        if current.trials.filter(status=Trial.Status.SCORING).exists():
            self.has_more = True
            return []
        return self._launcher.next_trials(current, room)

    def _end_if_idle(self, current: Experiment, reason: str | None) -> None:
        if controls.open_runs(current).filter(status__in=[*ACTIVE, *ENDED]).exists():
            return
        unfinished = [Trial.Status.PENDING, Trial.Status.RUNNING, Trial.Status.SCORING]
        has_begun_all = current.begun == current.case_count * current.repeats
        was_aborted = current.playground_id and current.status == Experiment.Status.STOPPED
        if has_begun_all and not was_aborted and not current.trials.filter(status__in=unfinished).exists():
            controls.end(current, Experiment.Status.COMPLETED)
        elif reason:
            controls.end(current, Experiment.Status.STOPPED, reason)
        current.needs_scheduler = current.status == Experiment.Status.RUNNING
