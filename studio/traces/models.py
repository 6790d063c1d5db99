import json
from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models.functions import Now

from runtime.traces.run_trace.reading import RunTrace
from studio.runs.models import Run


class TraceFile(models.Model):
    """Where a run's trace was written. An ended run with no such row has no file yet."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="trace_file")
    name = models.TextField(help_text="Within the runs folder.")

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> Path:
        return settings.RUNS_DIR / self.name


class Origin(models.Model):
    """What an imported run was before it came here."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="origin")
    original_id = models.TextField(db_index=True, help_text="The run's own id, unless that was taken or unusable.")
    user_name = models.TextField(blank=True, help_text="Who started it, by its export.")
    original_parent_id = models.TextField(
        blank=True, default="", db_default="", help_text="The parent that its export names, which may arrive later."
    )
    imported_at = models.DateTimeField(db_default=Now())
    trace = models.TextField(blank=True, help_text="The text of the run trace that it came from, if it did.")

    def __str__(self) -> str:
        return self.original_id

    @property
    def run_trace(self) -> RunTrace:
        return RunTrace.model_validate(json.loads(self.trace))


def started_by(run: Run) -> str:
    """An imported run belongs to whoever imported it, but keeps the name of the user who started it."""
    original = run.imported_from and Origin.objects.filter(run=run).values_list("user_name", flat=True).first()
    return original or run.user.username


def parent_id_of(run: Run) -> str | None:
    """An imported fork or replay names its parent even while that is not here."""
    return run.parent_id or Origin.objects.filter(run=run).values_list("original_parent_id", flat=True).first() or None
