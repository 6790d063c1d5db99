"""A server's periodic background tasks: applying the retention period, and managing disk space."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.db import InterfaceError, OperationalError, connection

from studio import disk
from studio.traces.pruning import apply_retention

DISK_SECONDS = 5
RETENTION_SECONDS = 600
logger = logging.getLogger(__name__)


def start() -> None:
    """The threads end with the process. Their work is in transactions, so it can be cut off anywhere."""
    for task, seconds in ((disk.maintain, DISK_SECONDS), (apply_retention, RETENTION_SECONDS)):
        threading.Thread(target=_repeat, args=(task, seconds), name=task.__name__, daemon=True).start()


def _repeat(task: Callable[[], object], seconds: float) -> None:
    while True:
        try:
            with suppress(OperationalError, InterfaceError):  # The driver reports a lost database.
                task()
        except Exception:
            logger.exception("The background task %s failed; it will try again.", task.__name__)
        connection.close()
        time.sleep(seconds)
