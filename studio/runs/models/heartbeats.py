from django.db import models


class Heartbeat(models.Model):
    """When a process that drives runs was last heard from."""

    driver = models.CharField(primary_key=True, max_length=32)
    seen_at = models.DateTimeField()
    is_command = models.BooleanField(help_text="A `run` command, which keeps its run for as long as it lives.")

    def __str__(self) -> str:
        return self.driver
