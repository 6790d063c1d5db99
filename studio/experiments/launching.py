"""Choosing an experiment's next trials, and starting their runs and their judges'."""

from dataclasses import dataclass, field
from datetime import timedelta
from hashlib import blake2b
from math import ceil
from typing import Self

from django.conf import settings
from django.db.models import Exists, OuterRef

from runtime.engine import starting
from runtime.engine.calls.settings import models_of
from runtime.engine.ports import Controls
from runtime.experiments.inputs import inputs_for
from runtime.experiments.operands import Case, cell_text
from runtime.experiments.steps import StepInput
from runtime.experiments.trials import PinnedLadder
from runtime.wire import as_json
from studio.experiments.models import Experiment, OpenRun, Scorer, Trial, Variant
from studio.ladders.library import maxima
from studio.ladders.models import LadderVersion
from studio.providers.catalog import catalog
from studio.runs.models import Trigger
from studio.runs.starting import create_run


@dataclass(frozen=True, slots=True)
class TrialLauncher:
    """It holds what never changes in an experiment, and the saved versions, which may be renamed or deleted."""

    experiment: Experiment
    variants: dict[int, Variant]
    runs_at_once: int
    runs_reserved_by: str
    versions: dict[int | None, LadderVersion] = field(default_factory=dict)

    @classmethod
    def of(cls, experiment: Experiment, runs_reserved_by: str) -> Self:
        variants = {each.pk: each for each in experiment.variants.all()}
        return cls(experiment, variants, _runs_at_once([each.pinned for each in variants.values()]), runs_reserved_by)

    def read_versions(self, scorers: list[Scorer]) -> None:
        """In the transaction that starts runs."""
        ids = {each.version_id for each in self.variants.values()} | {each.version_id for each in scorers}
        saved = LadderVersion.objects.select_related("ladder__owner").defer("source", "parsed")
        self.versions.clear()
        self.versions.update(saved.in_bulk(ids - {None}))

    def start_trials(self, current: Experiment, room: int) -> list[OpenRun]:
        """`current` is the experiment's row, locked. The caller saves it, and what this returns."""
        chosen = self._pending(room)
        if (room := room - len(chosen)) and self._begin(current, room):
            chosen += self._pending(room, but=chosen)
        cases = self.experiment.dataset.cases_numbered({trial.case for trial in chosen})
        opened = []
        for trial in chosen:
            case = cases[trial.case]
            context = cell_text(case, self.experiment.input_column)
            opened.append(self.start(trial, self.variants[trial.variant_id], case, context))
            trial.status, trial.run_id = Trial.Status.RUNNING, opened[-1].run_id
        save_trials(chosen, "status", "run")
        return opened

    def start(self, trial: Trial, subject: Variant | Scorer, case: Case, context: str) -> OpenRun:
        experiment, pinned = self.experiment, subject.pinned
        # The variants of a case share a clock, and so the seed of their code steps. Repeats and other cases do not.
        now = experiment.created_at + timedelta(milliseconds=(trial.case - 1) * experiment.repeats + trial.repeat)
        given = StepInput.in_case(case) if experiment.playground_id else None
        more = {"given_fields": given.fields, "history": given.history} if given else {}
        log = starting.begin(pinned.program, inputs_for(pinned, case, context, now), pinned.options, maxima(), **more)
        columns = {"experiment_id": experiment.id, "reserved_by": self.runs_reserved_by}
        version = self.versions.get(subject.version_id)
        trigger = Trigger.PLAYGROUND if given else Trigger.EXPERIMENT
        run = create_run(experiment.user, log, Controls(), trigger=trigger, version=version, **columns)
        return OpenRun(
            experiment=experiment, trial=trial, judge=subject if isinstance(subject, Scorer) else None, run=run
        )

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
        Trial.objects.bulk_create(
            Trial(experiment=current, case=number, case_digest=digests[number], repeat=repeat, variant_id=variant)
            for number, repeat in places
            for variant in self.variants
        )
        current.begun += len(places)
        return bool(places)


def save_trials(trials: list[Trial], *fields: str) -> None:
    """An upsert, since `bulk_update` builds a CASE for each field and is many times slower."""
    Trial.objects.bulk_create(trials, update_conflicts=True, unique_fields=["id"], update_fields=fields)


def _runs_at_once(ladders: list[PinnedLadder]) -> int:
    """Fewer on a provider that takes few calls at once, where a person's call would queue behind theirs."""
    providers = catalog().providers
    names = {model.partition(":")[0] for each in ladders for model in models_of(each.program.ladder, each.options)}
    slots = [getattr(providers.get(name), "calls_at_once", 0) for name in names]
    return min([settings.TRIALS_AT_ONCE, *(max(1, count // 2) for count in slots if count)])
