from functools import cached_property
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models

from studio.datasets.models import DatasetVersion
from studio.experiments.models import Experiment
from studio.runs.models import Run

if TYPE_CHECKING:
    from runtime.experiments.steps import StepAlone


DATASET_NAME = "playground inputs"


class Playground(models.Model):
    """One user's tries at one node of a run."""

    id = models.CharField(primary_key=True, max_length=40)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="playgrounds")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    at = models.PositiveIntegerField(help_text="The seq of the step's start.")
    node = models.PositiveIntegerField()
    inputs = models.ForeignKey(
        DatasetVersion, models.RESTRICT, related_name="+", help_text="A case for each run whose fields it tries."
    )
    scorer = models.TextField(blank=True, help_text="That of the experiment which its inputs are from, in JSON.")
    step = models.TextField(help_text="A `StepAlone`, in JSON.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "at", "node", "user"], name="one_playground_per_node")]

    def __str__(self) -> str:
        return self.id

    @cached_property
    def alone(self) -> "StepAlone":
        from runtime.experiments.steps import StepAlone  # Not at the top, where every command would pay for it.

        return StepAlone.model_validate_json(self.step)


class Column(models.Model):
    """Its samples are the trials of an experiment of its own, so that a failure or a stop reaches no other column."""

    playground = models.ForeignKey(Playground, models.CASCADE, related_name="columns", db_index=False)
    number = models.PositiveSmallIntegerField()
    experiment = models.OneToOneField(Experiment, models.CASCADE, related_name="column")
    settings = models.TextField(help_text="`StepSettings`, in JSON.")
    run_ids = models.JSONField(help_text="Those of its inputs, in order.")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["playground", "number"], name="one_column_per_number")]

    def __str__(self) -> str:
        return f"Column {self.number} of {self.playground_id}"
