"""The rows by which people find what a paused run asks of them."""

from datetime import datetime

from django.db import models
from django.db.models import Q

from runtime.events import RequestOpened
from studio.runs.models.runs import Run


class InputRequest(models.Model):
    """A request that a run has paused for. It stays once closed, to tell a later answer who came first."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="requests", db_index=False)
    request_id = models.CharField(max_length=100)
    server = models.TextField(blank=True, help_text="The MCP server whose approvers, if it has any, alone may answer.")
    data = models.TextField(help_text="Of its `request_opened` event.")
    opened_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)
    answered_by = models.TextField(blank=True)

    class Meta:
        ordering = ["opened_at", "id"]
        constraints = [models.UniqueConstraint(fields=["run", "request_id"], name="request_of_run")]
        indexes = [
            models.Index(fields=["opened_at"], condition=Q(closed_at=None), name="request_open"),
            models.Index(fields=["expires_at"], condition=Q(closed_at=None), name="request_expiring"),
        ]

    def __str__(self) -> str:
        return f"{self.request_id} of {self.run_id}"

    @property
    def opened(self) -> RequestOpened:
        return RequestOpened.model_validate_json(self.data)

    def has_expired(self, at: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= at

    @property
    def why_closed(self) -> str:
        if self.answered_by:
            return f"{self.answered_by} has already answered this request."
        if self.closed_at and self.has_expired(self.closed_at):
            return "This request has timed out."
        return "This request is no longer open, since its run was aborted."


class Assignee(models.Model):
    """By name, since a ladder may name a user who is added later."""

    request = models.ForeignKey(InputRequest, models.CASCADE, related_name="assignees")
    username = models.TextField(db_index=True)

    def __str__(self) -> str:
        return self.username
