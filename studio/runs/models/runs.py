from datetime import datetime
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from runtime.engine.ports import Controls
from runtime.events import FORMAT, NewerLogError
from runtime.providers.port import Usage
from studio.accounts.models import User
from studio.figures import caveat, eur, spend
from studio.ladders.models import LadderVersion


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    COMPLETED = "completed"
    ABORTED = "aborted"
    FAILED = "failed"


ACTIVE = (Status.QUEUED, Status.RUNNING)
ENDED = (Status.COMPLETED, Status.ABORTED, Status.FAILED)
COMPLETED_WITH_WARNINGS = Q(status="completed") & (Q(warnings__gt=0) | Q(failed_calls__gt=0))
STOPPED = Q(status="completed", ceiling__gt="", divergence__isnull=True)
DIVERGED = Q(divergence__isnull=False)
RATED = ~Q(rating=0)


class Trigger(models.TextChoices):
    CLI = "cli"
    STUDIO = "studio"
    API = "api"
    FORK = "fork"
    REPLAY = "replay"
    EXPERIMENT = "experiment"
    PLAYGROUND = "playground"


OF_EXPERIMENTS = (Trigger.EXPERIMENT, Trigger.PLAYGROUND)


class ImportedFrom(models.TextChoices):
    EXPORT = "export"
    TRACE = "trace"


class RunQuerySet(models.QuerySet["Run"]):
    def managed_by(self, user: User) -> Self:
        """The runs that a user finds in lists, and may control: their own, or for an operator everyone's."""
        return self if user.is_operator else self.filter(user=user)

    def readable_by(self, user: User) -> Self:
        """Those, and the ones that their owners have shared with whoever has the id."""
        return self if user.is_operator else self.filter(Q(user=user) | Q(shared=True))

    def without_imported_traces(self) -> Self:
        return self.exclude(imported_from=ImportedFrom.TRACE)

    def outside_experiments(self) -> Self:
        return self.filter(experiment_id="")

    def held_by(self, driver: str) -> Self:
        return self.filter(status=Status.RUNNING, driver=driver).order_by()

    def in_known_format(self) -> Self:
        return self.filter(log_format__lte=FORMAT)

    def listed_after(self, created_at: datetime | str, id: str) -> Self:
        """The runs that follow that one in a list, newest first."""
        return self.filter(created_at__lte=created_at).exclude(created_at=created_at, id__gte=id)


def newer_format_message(log_format: int) -> str:
    return str(NewerLogError(f"format {log_format}, and this version reads up to format {FORMAT}"))


def _newest_first(*within: str) -> list[str]:
    """An index for lists. It ends with the other filters' columns, so that a run is ruled out without being read."""
    filters = ("user", "ladder_id", "version_number", "status", "starred")
    return [*within, "experiment_id", "-created_at", "-id", *(column for column in filters if column not in within)]


class Run(models.Model):
    """A run's record is its events. This row sums them up for lists, and says who may write the next one."""

    id = models.CharField(primary_key=True, max_length=100)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="runs", db_index=False)
    trigger = models.CharField(max_length=40, choices=Trigger)
    parent = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="children")
    experiment_id = models.CharField(
        max_length=40,
        blank=True,
        default="",
        db_default="",
        help_text="Of the experiment that it is a trial or judge in.",
    )
    live = models.BooleanField(default=False, help_text="A replay that may call the provider.")
    dry_run = models.BooleanField(default=False)
    shared = models.BooleanField(default=False)
    starred = models.BooleanField(default=False)
    rating = models.SmallIntegerField(default=0, db_default=0, help_text="1 for good, -1 for bad, or 0 for none.")
    tags = models.JSONField(default=list, db_default=[], blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    imported_from = models.CharField(max_length=10, choices=ImportedFrom, blank=True, default="", db_default="")

    # The log holds the ladder itself, so a run outlives it.
    version = models.ForeignKey(LadderVersion, models.SET_NULL, null=True, blank=True, related_name="runs")
    ladder_id = models.TextField()
    version_number = models.PositiveIntegerField(null=True, blank=True)
    title = models.TextField()
    model = models.TextField(blank=True)
    input_start = models.TextField(blank=True)

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    last_seq = models.PositiveIntegerField(default=0)
    position = models.JSONField(null=True, blank=True)
    pause_reason = models.CharField(max_length=20, blank=True)
    calls = models.PositiveIntegerField(default=0)
    prompt_tokens = models.PositiveBigIntegerField(default=0)
    completion_tokens = models.PositiveBigIntegerField(default=0)
    cost_usd = models.DecimalField(max_digits=20, decimal_places=10, null=True, blank=True, default=0)
    priced_usd = models.DecimalField(
        max_digits=20, decimal_places=10, default=0, db_default=0, help_text="The cost of the calls that had a price."
    )
    estimated = models.BooleanField(default=False)
    warnings = models.PositiveIntegerField(default=0, db_default=0)
    failed_calls = models.PositiveIntegerField(default=0, db_default=0)
    ending = models.CharField(
        max_length=20, default="whole", db_default="whole", help_text="How the reply that gave the answer ended."
    )
    ceiling = models.CharField(max_length=20, blank=True)
    error = models.TextField(blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)
    working_ms = models.PositiveBigIntegerField(
        default=0, db_default=0, help_text="Without pauses and outages, and for a fork only its own."
    )
    worked_until = models.DateTimeField(
        null=True, blank=True, help_text="How far `working_ms` has counted, unless the run is paused or ended."
    )

    stored_controls = models.JSONField(default=dict)
    abort_requested = models.BooleanField(default=False)
    controls_version = models.PositiveIntegerField(default=0)

    driver = models.CharField(max_length=32, blank=True, help_text="The id of the process that holds the run.")
    epoch = models.PositiveIntegerField(
        default=0, help_text="Raised by each claim, so that an old holder cannot write."
    )
    interrupted_at = models.DateTimeField(null=True, blank=True)
    crash_count = models.PositiveSmallIntegerField(default=0, db_column="deaths")
    crashes_caused = models.PositiveSmallIntegerField(
        default=0, db_default=0, help_text="How many of its crashes pointed at this run and no other."
    )
    probation_started_at = models.DateTimeField(
        null=True,
        blank=True,
        db_column="trial_started_at",
        help_text="When it was last claimed as a suspect of repeated crashes.",
    )
    reserved_by = models.CharField(
        max_length=32,
        blank=True,
        default="",
        db_default="",
        help_text="The `run` command that keeps the run for as long as it has a heartbeat.",
    )
    reserved_usd = models.DecimalField(
        max_digits=20,
        decimal_places=10,
        default=0,
        db_default=0,
        help_text="What its calls in flight hold of the daily quota, while a process holds the run.",
    )
    log_format = models.PositiveSmallIntegerField(
        default=1,
        db_default=1,
        help_text="The highest log format of any process that has claimed the run or written to it.",
    )
    hold_reason = models.TextField(
        blank=True, default="", db_default="", help_text="Why the last process to claim the run could not read its log."
    )

    cost_eur = models.DecimalField(
        max_digits=20, decimal_places=10, null=True, blank=True, help_text="What an imported run cost in its own tool."
    )

    # After what lists use, since SQLite reads a row from the front. An empty answer is not the same as none.
    divergence = models.JSONField(null=True, blank=True)
    fork_notes = models.JSONField(
        default=list, db_default=[], blank=True, help_text="For lists: where a fork starts, and what was changed."
    )
    metadata = models.JSONField(default=dict, db_default={}, blank=True)
    note = models.TextField(blank=True, default="", db_default="")
    output = models.TextField(null=True, blank=True)  # noqa: DJ001
    output_keywords = models.TextField(
        blank=True, default="", db_default="", help_text="For search: plain spellings of parts of the answer."
    )

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-created_at", "-id"]
        indexes = [
            models.Index(fields=_newest_first(), name="run_newest"),
            models.Index(fields=_newest_first("user"), name="run_newest_of_user"),
            models.Index(fields=_newest_first("ladder_id"), name="run_newest_of_ladder"),
            models.Index(fields=_newest_first("status"), name="run_newest_in_status"),
            models.Index(fields=["status"], condition=Q(abort_requested=True), name="run_being_aborted"),
            models.Index(fields=_newest_first(), condition=COMPLETED_WITH_WARNINGS, name="run_newest_with_warnings"),
            models.Index(fields=_newest_first(), condition=STOPPED, name="run_newest_stopped"),
            models.Index(fields=_newest_first(), condition=DIVERGED, name="run_newest_diverged"),
            models.Index(fields=_newest_first("rating"), condition=RATED, name="run_newest_rated"),
        ]

    def __str__(self) -> str:
        return self.id

    def get_absolute_url(self) -> str:
        return reverse("runs:run", args=[self.id])

    @property
    def controls(self) -> Controls:
        return Controls.model_validate(self.stored_controls)

    @property
    def duration_ms(self) -> int | None:
        """From start to end, pauses included. Pages show `working_ms`."""
        return round((self.ended_at - self.created_at).total_seconds() * 1000) if self.ended_at else None

    @property
    def cost_text(self) -> str:
        """An imported run trace stays in euros."""
        if self.cost_eur is not None:
            return eur(self.cost_eur)
        return spend(self.cost_usd, self.priced_usd, self.estimated)

    @property
    def usage(self) -> Usage:
        return Usage.of(self.prompt_tokens, self.completion_tokens)

    @property
    def caveat(self) -> str:
        """Such as "with 2 warnings", if it completed but not cleanly."""
        return caveat(self.warnings, self.failed_calls) if self.status == Status.COMPLETED else ""

    @property
    def is_imported_trace(self) -> bool:
        """It came as a run trace, which holds no model, ladder or prompts."""
        return self.imported_from == ImportedFrom.TRACE

    @property
    def needs_newer_version(self) -> str | None:
        """Why only a newer version of the studio can continue this run, as far as its row shows."""
        return newer_format_message(self.log_format) if self.log_format > FORMAT else self.hold_reason or None

    @property
    def is_free(self) -> bool:
        """It calls no provider."""
        return self.dry_run or (self.trigger == Trigger.REPLAY and not self.live)

    def is_owners_ladder(self, ladder_id: str) -> bool:
        """Whether its owner wrote a ladder in its log. An import may claim any."""
        return not self.imported_from and self.user.is_author_of(ladder_id)

    @property
    def writes_stored_slates(self) -> bool:
        return not self.dry_run and self.trigger not in (Trigger.FORK, Trigger.REPLAY, *OF_EXPERIMENTS)


class RunTag(models.Model):
    """The index of `Run.tags`, since SQLite cannot index the items of a JSON list."""

    pk = models.CompositePrimaryKey("run", "name")
    run = models.ForeignKey(Run, models.CASCADE, related_name="tag_rows", db_index=False)
    name = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["name", "run"], name="runs_with_tag")]

    def __str__(self) -> str:
        return self.name


class RunInput(models.Model):
    """For search, whose index knows a run by this row's id. Apart from the run's row, which every commit rewrites."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="input")
    text = models.TextField(help_text="The input, and then a line for each named input.")
    keywords = models.TextField(
        blank=True, default="", db_default="", help_text="The run's title, and plain spellings of parts of the text."
    )

    def __str__(self) -> str:
        return self.text


class Control(models.Model):
    """Who asked what of a run, and when."""

    class Action(models.TextChoices):
        PAUSE = "pause"
        RESUME = "resume"
        STEP = "step"
        ABORT = "abort"
        BREAKPOINTS = "breakpoints"

    run = models.ForeignKey(Run, models.CASCADE, related_name="control_history")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    action = models.CharField(max_length=20, choices=Action)
    seq = models.PositiveIntegerField(help_text="The run's last event at the time.")
    made_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"{self.action} by {self.user}"


class IdempotencyKey(models.Model):
    """The run that a request with this `Idempotency-Key` started. It outlives the run, so a retry never pays again."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=255)
    request_digest = models.CharField(max_length=64)
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="idempotency_key_of_user")]

    def __str__(self) -> str:
        return self.key
