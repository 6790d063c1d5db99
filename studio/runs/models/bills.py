from django.conf import settings
from django.db import models

from studio.runs.models.runs import Run


class Bill(models.Model):
    """The bill of one attempt at a provider. It outlives its run, so that totals never shrink."""

    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="bills")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="bills", db_index=False)
    ladder_id = models.TextField()
    version_number = models.PositiveIntegerField(null=True, blank=True)
    tags = models.JSONField(default=list, db_default=[], blank=True, help_text="Its run's, kept up to date.")
    at = models.DateTimeField(db_index=True)
    provider = models.TextField()
    model = models.TextField()
    attempt = models.PositiveSmallIntegerField()
    prompt_tokens = models.PositiveBigIntegerField()
    completion_tokens = models.PositiveBigIntegerField()
    cost_usd = models.DecimalField(max_digits=20, decimal_places=10, null=True)
    estimated = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["user", "at"], name="bill_of_user")]

    def __str__(self) -> str:
        return f"{self.provider}:{self.model} at {self.at}"
