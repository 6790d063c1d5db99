import uuid

from django.db import models
from django.db.models.functions import Now

from studio.runs.models import Run


class Message(models.Model):
    """Something to tell another system. It is stored with the events that cause it, and deleted once delivered."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=20, help_text="Which sender delivers it.")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    payload = models.JSONField(default=dict)
    attempts = models.PositiveIntegerField(default=0)
    due_at = models.DateTimeField(db_default=Now(), help_text="By the database's clock, which all workers share.")

    class Meta:
        indexes = [models.Index(fields=["kind", "due_at"], name="message_due")]

    def __str__(self) -> str:
        return f"{self.kind} message about {self.run_id}"
