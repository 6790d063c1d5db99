"""Telling every process that runs have changed. A notice only saves waiting: it may be lost, and readers also poll."""

import asyncio
import logging
import time
from collections.abc import Mapping, Sequence
from enum import IntEnum
from functools import partial
from typing import NamedTuple

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.conf import settings
from django.db import transaction
from pydantic_core import to_json

from studio.runs.storage.reading import Entry
from studio.runs.storage.threads import calling_loop

GROUP = "runs"
LARGEST_NOTICE = 256 * 1024
SEND_SECONDS = 1
BACKOFF_SECONDS = 10
logger = logging.getLogger(__name__)
_backoff_until = 0.0


class Change(IntEnum):
    EVENTS = 0
    ROW = 1
    """The run's status or controls may be new, so its row should be read again."""
    CLAIM = 2
    """The same, but with nothing in it for a driver to do."""


class Notice(NamedTuple):
    entries: Sequence[Entry] = ()
    change: Change = Change.ROW


async def announce(notices: Mapping[str, Notice]) -> None:
    """Commits wait for this, so a channel layer that fails or hangs is left alone for a while."""
    global _backoff_until
    if time.monotonic() < _backoff_until:
        return
    # As bytes, which a channel layer need not copy piece by piece.
    runs = to_json([(run_id, *(each if _is_small(each.entries) else Notice())) for run_id, each in notices.items()])
    layer = get_channel_layer()
    assert layer is not None
    try:
        async with asyncio.timeout(SEND_SECONDS if settings.REDIS_URL else None):
            await layer.group_send(GROUP, {"type": "runs.changed", "runs": runs})
    except Exception as error:
        logger.warning("The channel layer is not reachable, so pages will lag a little: %r", error)
        _backoff_until = time.monotonic() + BACKOFF_SECONDS


def announce_on_commit(*run_ids: str, entries: Sequence[Entry] = ()) -> None:
    """For a request or command that has changed a run's status or controls."""
    transaction.on_commit(partial(_announce_from_thread, dict.fromkeys(run_ids, Notice(entries))))


def _announce_from_thread(notices: Mapping[str, Notice]) -> None:
    if loop := calling_loop.get():
        asyncio.run_coroutine_threadsafe(announce(notices), loop)
    else:
        async_to_sync(announce)(notices)


def _is_small(entries: Sequence[Entry]) -> bool:
    return sum(len(entry.json) for entry in entries) <= LARGEST_NOTICE
