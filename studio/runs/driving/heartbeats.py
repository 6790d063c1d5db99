"""Telling a dead process from a live one.

A process that drives runs keeps a heartbeat in the database and a lock on a file in its home. The heartbeat is what
other machines go by. Processes on the same home have the lock as well, which shows a crash at once, and shows that
a `run` command stopped with Ctrl-Z is still alive.
"""

import logging
import threading
import time
import uuid
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core.files import locks
from django.db import connection
from django.db.models import Q
from django.db.models.functions import Now

from studio import outages, sql
from studio.runs.models import Heartbeat

HEARTBEAT_SECONDS = 1.5
HEARTBEAT_TIMEOUT = timedelta(seconds=6)
RETRY_SECONDS = 0.5
STUCK_SECONDS = 120
"""A driver that has not polled for this long is stuck rather than busy, and its heartbeat stops."""
logger = logging.getLogger(__name__)


class DriverProcess:
    """This process as the others know it: its id, its heartbeat and its lock file."""

    def __init__(self, *, is_command: bool) -> None:
        self.id, self._is_command = uuid.uuid4().hex, is_command
        self.unreadable_runs: set[str] = set()
        """Runs whose logs turned out to be too new for this process, which does not claim them again."""
        self.saw_waiting_runs = False
        """Whether its last search left any in the queue."""
        self.polled_at = time.monotonic()
        self._last_beat_at = self._beating_since = float("-inf")
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_beating, name="heartbeat", daemon=True)
        path = _lock_file(self.id)
        path.parent.mkdir(exist_ok=True)
        self._lock = path.open("w")
        locks.lock(self._lock, locks.LOCK_EX)

    def start(self) -> None:
        """The heartbeat has its own thread and connection, so that a busy event loop or writer does not delay it."""
        self._thread.start()

    def beat(self) -> None:
        beat = Heartbeat(driver=self.id, seen_at=Now(), is_command=self._is_command)
        Heartbeat.objects.bulk_create(
            [beat], update_conflicts=True, unique_fields=["driver"], update_fields=["seen_at"]
        )
        if self._has_missed_a_beat():
            self._beating_since = time.monotonic()
        self._last_beat_at = time.monotonic()

    def keep_heartbeat(self) -> None:
        """Make sure of a recent one until this transaction ends. Another process may have found this one dead."""
        query = "SELECT 1 FROM runs_heartbeat WHERE driver = %s"
        if self._has_missed_a_beat() or not sql.rows(query, self.id, lock="FOR UPDATE"):
            self.beat()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._lock.close()

    def find_dead(self) -> list[Heartbeat]:
        if not sql.rows("SELECT 1 FROM runs_heartbeat WHERE driver <> %s", self.id):
            return []
        beats = list(
            Heartbeat.objects.exclude(driver=self.id).annotate(silent=Q(seen_at__lt=Now() - HEARTBEAT_TIMEOUT))
        )
        # Whatever held up this process's heartbeat may have held up everyone's, so they get time to send one.
        trust_silence = (
            not self._has_missed_a_beat() and time.monotonic() - self._beating_since > HEARTBEAT_TIMEOUT.total_seconds()
        )
        return [beat for beat in beats if _is_dead(beat, silent=trust_silence and beat.silent)]

    def _has_missed_a_beat(self) -> bool:
        return time.monotonic() - self._last_beat_at > 2 * HEARTBEAT_SECONDS

    def _keep_beating(self) -> None:
        delay = 0.0
        while not self._closing.wait(delay):
            delay = HEARTBEAT_SECONDS
            if time.monotonic() - self.polled_at > STUCK_SECONDS:
                continue
            try:
                with outages.watching(self):
                    self.beat()
            except Exception as error:
                if outages.cause(error):
                    delay = RETRY_SECONDS
                else:
                    logger.exception("The heartbeat could not be stored; it will be tried again.")
                connection.close()  # The next beat connects again, in case the server has restarted.
        outages.give_up(self)
        connection.close()


def live_workers() -> int:
    return Heartbeat.objects.filter(is_command=False, seen_at__gte=Now() - HEARTBEAT_TIMEOUT).count()


def is_alive_here(driver: str) -> bool | None:
    """None for a driver of another home."""
    try:
        with _lock_file(driver).open() as file:
            return not locks.lock(file, locks.LOCK_SH | locks.LOCK_NB)
    except FileNotFoundError:
        return None


def remove_lock_file(driver: str) -> None:
    """A process that was only frozen keeps its lock file."""
    if not is_alive_here(driver):
        _lock_file(driver).unlink(missing_ok=True)


def _is_dead(beat: Heartbeat, *, silent: bool) -> bool:
    alive = is_alive_here(beat.driver)
    if alive is None:
        return silent
    return not alive or (silent and not beat.is_command)


def _lock_file(driver: str) -> Path:
    return settings.HOME / "drivers" / driver
