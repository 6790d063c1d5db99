"""OpenTelemetry: each run that ends is sent to the collector as one trace."""

import logging
from collections.abc import Sequence

from django.conf import settings

from runtime import events as ev
from runtime.engine.state import RunState
from runtime.traces.otel.spans import trace_of
from studio.otel_environment import Collector
from studio.outbox.delivery import DeliveryError, deliver_due
from studio.outbox.models import Message
from studio.outbox.posting import post
from studio.runs.models import Run
from studio.runs.storage.reading import NewerLog, read_outcomes
from studio.runs.storage.threads import DatabaseThreads

KIND = "trace"
ATTEMPT_SECONDS = 300
"""Enough to read the longest log. If the claim lapses meanwhile, another process only sends the same spans."""
logger = logging.getLogger(__name__)

_in_builder = DatabaseThreads("otel", 1)
"""A thread of its own, so that a long log holds up no request."""


def messages_for(run: Run, state: RunState, events: Sequence[ev.Event]) -> list[Message]:
    """The message is empty, since the trace is built from the log when it is sent."""
    return [Message(kind=KIND, run_id=run.id)] if events and events[-1].ends_run and not run.imported_from else []


async def deliver(_driver: object) -> None:
    await deliver_due(KIND, _send, seconds=ATTEMPT_SECONDS)


async def _send(message: Message) -> None:
    collector = settings.OTEL_COLLECTOR
    assert collector is not None
    if body := await _in_builder(_body, message.run_id, collector):
        headers = collector.headers | {"content-type": "application/x-protobuf"}
        await post(collector.variable, collector.url, body, headers)


def _body(run_id: str, collector: Collector) -> bytes | None:
    """None if there will never be a trace to send."""
    from runtime.traces.otel.otlp import encode

    runs = Run.objects.filter(id=run_id)
    user = runs.values_list("user__username", flat=True).first()
    try:
        trace = trace_of(read_outcomes(run_id), user=user, content=collector.captures_content)
    except NewerLog as error:
        raise DeliveryError(str(error)) from None
    except (ValueError, LookupError):
        if runs.exists():
            logger.warning("The log of %s cannot be read, so it is not sent as a trace.", run_id)
        return None
    return encode(trace, collector.resource)
