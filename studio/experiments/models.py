from decimal import Decimal
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from pydantic import TypeAdapter

from studio.accounts.models import User
from studio.datasets.models import DatasetVersion
from studio.ladders.models import LadderVersion
from studio.runs.models import Run

if TYPE_CHECKING:
    from runtime.experiments import scorers
    from runtime.experiments.trials import PinnedLadder


class ExperimentQuerySet(models.QuerySet["Experiment"]):
    def managed_by(self, user: User) -> Self:
        return self if user.is_operator else self.filter(user=user)

    def listed(self) -> Self:
        return self.filter(playground_id="")

    def locked(self) -> Self:
        """Whoever changes an experiment's status, spend or open runs holds this lock."""
        return self.select_for_update(no_key=True, of=["self"]).defer("plan")


class Experiment(models.Model):
    class Status(models.TextChoices):
        RUNNING = "running"
        STOPPED = "stopped"
        COMPLETED = "completed"

    id = models.CharField(primary_key=True, max_length=40)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="experiments")
    name = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True, blank=True)

    playground_id = models.CharField(
        max_length=40, blank=True, default="", help_text="Of the playground that it draws a column's samples for."
    )

    dataset = models.ForeignKey(DatasetVersion, models.RESTRICT, related_name="experiments")
    input_column = models.TextField(null=True, blank=True)  # noqa: DJ001
    case_count = models.PositiveIntegerField()
    repeats = models.PositiveSmallIntegerField()
    trial_count = models.PositiveIntegerField()
    live_tools = models.BooleanField()
    share = models.BooleanField()
    reuse = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    max_spend = models.DecimalField(max_digits=20, decimal_places=10)

    status = models.CharField(max_length=10, choices=Status, default=Status.RUNNING)
    stop_reason = models.TextField(blank=True)
    begun = models.PositiveIntegerField(default=0, help_text="How many pairs of a case and a repeat have trial rows.")
    settled_usd = models.DecimalField(
        max_digits=20, decimal_places=10, default=Decimal(0), help_text="Paid by the runs that are no longer open."
    )
    has_unpriced_calls = models.BooleanField(default=False)
    needs_scheduler = models.BooleanField(default=True, help_text="It is running, or has runs that are still going.")
    reserved_by = models.CharField(
        max_length=32, blank=True, help_text="The process that schedules it, for as long as that has a heartbeat."
    )

    plan = models.TextField(help_text="As it was asked for, in JSON.")

    objects = ExperimentQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at", "-id"]
        indexes = [
            models.Index(fields=["reserved_by"], condition=Q(needs_scheduler=True), name="experiment_to_schedule")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("experiments:experiment", args=[self.id])

    def spend(self) -> Decimal:
        """What has been paid, by trials and judges."""
        row = Experiment.objects.filter(id=self.id).annotate(open_usd=models.Sum("open_runs__run__priced_usd"))
        settled, still_open = row.values_list("settled_usd", "open_usd").first() or (self.settled_usd, None)
        return round(settled + (still_open or Decimal(0)), 10)


class Variant(models.Model):
    """The first by id is the baseline."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="variants")
    name = models.TextField()
    version = models.ForeignKey(LadderVersion, models.SET_NULL, null=True, blank=True, related_name="variants")
    pinned_ladder = models.TextField(help_text="A `PinnedLadder`, in JSON.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def pinned(self) -> "PinnedLadder":
        return read_pinned(self.pinned_ladder)


class Scorer(models.Model):
    """The first by id makes the funnel."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="scorers")
    name = models.TextField()
    plan = models.TextField(help_text="As it was asked for, in JSON.")
    version = models.ForeignKey(LadderVersion, models.SET_NULL, null=True, blank=True, related_name="+")
    pinned_ladder = models.TextField(blank=True, help_text="A judge's `PinnedLadder`, in JSON.")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def pinned(self) -> "PinnedLadder":
        return read_pinned(self.pinned_ladder)

    @cached_property
    def definition(self) -> "scorers.Scorer":
        return _read_scorer(self.plan)

    @property
    def is_judge(self) -> bool:
        return bool(self.pinned_ladder)


class Trial(models.Model):
    """One case under one variant, once. Its row sums up its run, and outlives it."""

    class Status(models.TextChoices):
        PENDING = "pending", "It needs a run"
        RUNNING = "running", "It or one of its judges has an open run"
        SCORING = "scoring", "It lacks a score"
        DONE = "done"

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="trials", db_index=False)
    case = models.PositiveIntegerField(help_text="Counted from 1.")
    case_digest = models.CharField(max_length=32, help_text="Finds the case in another version of the dataset.")
    repeat = models.PositiveSmallIntegerField(help_text="Counted from 1.")
    variant = models.ForeignKey(Variant, models.CASCADE, related_name="trials")
    status = models.CharField(max_length=10, choices=Status, default=Status.PENDING)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, blank=True, related_name="+")
    earlier_run = models.ForeignKey(
        Run, models.SET_NULL, null=True, blank=True, related_name="+", help_text="The one that a retry replaced."
    )

    cost_usd = models.DecimalField(
        max_digits=20, decimal_places=10, null=True, blank=True, default=Decimal(0), help_text="With no call shared."
    )
    duration_ms = models.PositiveBigIntegerField(null=True, blank=True, help_text="Null until its run has ended.")
    shared_calls = models.PositiveIntegerField(default=0, help_text="Paid for by other trials of this experiment.")
    reused_calls = models.PositiveIntegerField(default=0, help_text="Paid for by an earlier experiment.")
    path = models.TextField(blank=True, help_text="Its part of the funnel, in JSON.")
    error = models.TextField(blank=True)
    note = models.TextField(blank=True)
    output = models.TextField(null=True, blank=True)  # noqa: DJ001

    class Meta:
        ordering = ["case", "repeat", "variant_id"]
        constraints = [models.UniqueConstraint(fields=["experiment", "case", "repeat", "variant"], name="one_trial")]
        indexes = [
            models.Index(fields=["experiment", "status"], name="trial_in_status"),
            models.Index(fields=["experiment", "case_digest"], name="trial_of_case"),
        ]

    def __str__(self) -> str:
        return f"Case {self.case}, repeat {self.repeat} of {self.experiment_id}"


class Score(models.Model):
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="scores", db_index=False)
    scorer = models.ForeignKey(Scorer, models.CASCADE, related_name="scores")
    value = models.FloatField(null=True, blank=True, help_text="Null for an error.")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, blank=True, related_name="+", help_text="A judge's.")
    cost_usd = models.DecimalField(max_digits=20, decimal_places=10, null=True, blank=True, default=Decimal(0))
    reason = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial", "scorer"], name="one_score")]

    def __str__(self) -> str:
        return self.reason


class OpenRun(models.Model):
    """A trial's run or a judge's, from its start until its result and cost have been stored."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="open_runs")
    trial = models.ForeignKey(Trial, models.CASCADE, related_name="+")
    judge = models.ForeignKey(Scorer, models.CASCADE, null=True, blank=True, related_name="+")
    run = models.OneToOneField(Run, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return str(self.run_id)


@lru_cache(maxsize=64)
def read_pinned(text: str) -> "PinnedLadder":
    from runtime.experiments.trials import PinnedLadder  # Not at the top, where every command would pay for it.

    return PinnedLadder.model_validate_json(text)


@lru_cache(maxsize=64)
def _read_scorer(text: str) -> "scorers.Scorer":
    from runtime.experiments import scorers

    return TypeAdapter(scorers.Scorer).validate_json(text)
