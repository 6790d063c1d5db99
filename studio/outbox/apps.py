import logging

from django.apps import AppConfig
from django.conf import settings

from studio.runs.driving.jobs import JOBS, Job

logger = logging.getLogger(__name__)


class OutboxConfig(AppConfig):
    name = "studio.outbox"

    def ready(self) -> None:
        """Each kind of message has a job of its own, so that a dead receiver holds up no other kind."""
        if settings.STUDIO_WEBHOOK_URL:
            from studio.outbox import webhook
            from studio.runs.storage.writing import DERIVED_ROWS

            DERIVED_ROWS.append(webhook.messages_for)
            JOBS.append(Job("studio.outbox.webhook.deliver", seconds=1, at_exit=True))
        if settings.OTEL_PROBLEM:
            logger.warning(
                "No traces will be sent to the OpenTelemetry collector. %s "
                "If the variable is meant for another program, set OTEL_TRACES_EXPORTER=none for the studio.",
                settings.OTEL_PROBLEM,
            )
        if settings.OTEL_COLLECTOR:
            from studio.outbox import otel
            from studio.runs.storage.writing import DERIVED_ROWS

            DERIVED_ROWS.append(otel.messages_for)
            JOBS.append(Job("studio.outbox.otel.deliver", seconds=1, at_exit=True))
