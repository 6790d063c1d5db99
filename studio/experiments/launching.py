"""Choosing an experiment's next trials, and starting their runs and their judges'."""

from dataclasses import dataclass
from datetime import timedelta
from hashlib import blake2b
from math import ceil
from typing import NamedTuple, Self

from django.conf import settings
from django.db.models import Exists, OuterRef

from runtime.engine import starting
from runtime.engine.calls.settings import models_of
from runtime.engine.ports import Controls
from runtime.engine.state.log import Log
from runtime.experiments.inputs import inputs_for
from runtime.experiments.operands import Case, cell_text
from runtime.experiments.steps import StepInput
from runtime.experiments.trials import PinnedLadder
from runtime.wire import as_json
from studio import sql
from studio.experiments.models import Experiment, OpenRun, Scorer, Trial, Variant
from studio.ladders.library import maxima
from studio.ladders.models import LadderVersion
from studio.providers.catalog import catalog
from studio.runs.models import Trigger
from studio.runs.starting import new_run, store_runs


class Launch(NamedTuple):
    """The run of a trial or of one of its judges, not stored yet."""

    trial: Trial
    subject: Variant | Scorer
    log: Log


@dataclass(frozen=True, slots=True)
class TrialLauncher:
    """It holds what never changes in an experiment."""

    experiment: Experiment
    variants: dict[int, Variant]
    runs_at_once: int
    runs_reserved_by: str

    @classmethod
    def of(cls, experiment: Experiment, runs_reserved_by: str) -> Self:
        variants = {each.pk: each for each in experiment.variants.all()}
        return cls(experiment, variants, _runs_at_once([each.pinned for each in variants.values()]), runs_reserved_by)

    def next_trials(self, current: Experiment, room: int) -> list[Launch]:
        """`current` is the experiment's row, locked. The caller saves it."""
        chosen = self._pending(room)
        if (room := room - len(chosen)) and self._begin(current, room):
            chosen += self._pending(room, but=chosen)
        cases = self.experiment.dataset.cases_numbered({trial.case for trial in chosen})
        launches = []
        for trial in chosen:
            case = cases[trial.case]
            context = cell_text(case, self.experiment.input_column)
            launches.append(launch := self.prepare(trial, self.variants[trial.variant_id], case, context))
            trial.status, trial.run_id = Trial.Status.RUNNING, launch.log.state.run_id
        return launches

    def prepare(self, trial: Trial, subject: Variant | Scorer, case: Case, context: str) -> Launch:
        experiment, pinned = self.experiment, subject.pinned
        # The variants of a case share a clock, and so the seed of their code steps. Repeats and other cases do not.
        now = experiment.created_at + timedelta(milliseconds=(trial.case - 1) * experiment.repeats + trial.repeat)
        given = StepInput.in_case(case) if experiment.playground_id else None
        more = {"given_fields": given.fields, "history": given.history} if given else {}
        log = starting.begin(pinned.program, inputs_for(pinned, case, context, now), pinned.options, maxima(), **more)
        return Launch(trial, subject, log)

    def start(self, launches: list[Launch]) -> None:
        """Queue their runs, in the round's transaction."""
        experiment, controls = self.experiment, Controls()
        # Read each time, since a ladder may be renamed or deleted.
        saved = LadderVersion.objects.select_related("ladder__owner").defer("source", "parsed")
        versions = saved.in_bulk({each.subject.version_id for each in launches})
        trigger = Trigger.PLAYGROUND if experiment.playground_id else Trigger.EXPERIMENT
        columns = {"trigger": trigger, "experiment_id": experiment.id, "reserved_by": self.runs_reserved_by}
        runs, opened = [], []
        for trial, subject, log in launches:
            runs.append(new_run(experiment.user, log, controls, version=versions.get(subject.version_id), **columns))
            judge = subject if isinstance(subject, Scorer) else None
            opened.append(OpenRun(experiment=experiment, trial=trial, judge=judge, run_id=log.state.run_id))
        store_runs(runs)
        sql.create(opened)
        save_trials([each.trial for each in launches if isinstance(each.subject, Variant)], "status", "run_id")

    @property
    def _takes_turns(self) -> bool:
        """The variants of one case and repeat run one after another, so each finds the calls of those before it."""
        return self.experiment.share and len(self.variants) > 1

    def _pending(self, room: int, but: list[Trial] | None = None) -> list[Trial]:
        trials = self.experiment.trials.order_by("id")
        pending = trials.filter(status=Trial.Status.PENDING).exclude(id__in=[trial.pk for trial in but or ()])
        if self._takes_turns:
            siblings = trials.filter(case=OuterRef("case"), repeat=OuterRef("repeat")).exclude(status=Trial.Status.DONE)
            pending = pending.exclude(Exists(siblings.exclude(status=Trial.Status.PENDING, id__gte=OuterRef("id"))))
        return list(pending[:room])

    def _begin(self, current: Experiment, room: int) -> bool:
        """Make the rows of the next cases. All at the start would hold the database for seconds."""
        wanted = room if self._takes_turns else ceil(room / len(self.variants))
        indexes = range(current.begun, min(current.begun + wanted, current.case_count * current.repeats))
        places = [(index // current.repeats + 1, index % current.repeats + 1) for index in indexes]
        cases = self.experiment.dataset.cases_numbered({number for number, _ in places}) if places else {}
        digests = {
            number: blake2b(as_json(case).encode(), digest_size=16).hexdigest() for number, case in cases.items()
        }
        sql.create(
            Trial(experiment=current, case=number, case_digest=digests[number], repeat=repeat, variant_id=variant)
            for number, repeat in places
            for variant in self.variants
        )
        current.begun += len(places)
        return bool(places)


def save_trials(trials: list[Trial], *fields: str) -> None:
    """`bulk_update` builds a CASE for each field, and is many times slower."""
    for trial in trials:
        sql.update(Trial, {name: getattr(trial, name) for name in fields}, id=trial.pk)


def _runs_at_once(ladders: list[PinnedLadder]) -> int:
    """Fewer on a provider that takes few calls at once, where a person's call would queue behind theirs."""
    providers = catalog().providers
    names = {model.partition(":")[0] for each in ladders for model in models_of(each.program.ladder, each.options)}
    slots = [getattr(providers.get(name), "calls_at_once", 0) for name in names]
    return min([settings.TRIALS_AT_ONCE, *(max(1, count // 2) for count in slots if count)])
