"""Delivering messages at least once, from any number of processes."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import timedelta

from django.db.models import QuerySet
from django.db.models.functions import Now

from studio.outbox.models import Message
from studio.runs.storage.threads import in_database

TIMEOUT_SECONDS = 10
CLAIM_SECONDS = 15
"""Longer than an attempt. If its process dies meanwhile, the message is due again after this."""
LONGEST_WAIT_SECONDS = 300
logger = logging.getLogger(__name__)

Sender = Callable[[Message], Awaitable[None]]


class DeliveryError(Exception):
    """A sender raises it when the receiver did not take a message. It is logged, so it must hold no secret."""


async def deliver_due(kind: str, send: Sender, *, seconds: float | None = None) -> None:
    """Stops at the first failure, so that a receiver that is down is not tried once for each message.

    `seconds` replaces the usual limit on an attempt.
    """
    while message := await in_database(_claim, kind):
        if failure := await _attempt(send, message, seconds or TIMEOUT_SECONDS):
            await in_database(_postpone, message)
            if message.attempts.bit_count() == 1:  # Less and less often.
                logger.warning(
                    "Attempt %s at the %s failed; it will be retried. %s", message.attempts, message, failure
                )
            return
        await in_database(message.delete)


async def _attempt(send: Sender, message: Message, seconds: float) -> str | None:
    """Why it failed, if it did."""
    try:
        async with asyncio.timeout(seconds):
            await send(message)
    except TimeoutError:
        return f"The receiver did not answer within {seconds} s."
    except DeliveryError as error:
        return str(error)
    return None


def _claim(kind: str) -> Message | None:
    # Those tried least go first, so that messages which the receiver keeps refusing do not delay new ones.
    due = Message.objects.filter(kind=kind, due_at__lte=Now()).order_by("attempts", "due_at")
    while message := due.first():
        if _as_read(message).update(attempts=message.attempts + 1, due_at=Now() + timedelta(seconds=CLAIM_SECONDS)):
            message.attempts += 1
            return message
    return None


def _postpone(message: Message) -> None:
    seconds = min(2 ** (message.attempts - 1), LONGEST_WAIT_SECONDS)
    _as_read(message).update(due_at=Now() + timedelta(seconds=seconds))


def _as_read(message: Message) -> QuerySet[Message]:
    """The row, unless another process has claimed it since."""
    return Message.objects.filter(id=message.id, attempts=message.attempts)
