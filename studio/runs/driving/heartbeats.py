"""Telling a dead process from a live one.

A process that drives runs keeps a heartbeat in the database and a lock on a file in its home. The heartbeat is what
other machines go by. Processes on the same home have the lock as well, which shows a crash at once, and shows that
a `run` command stopped with Ctrl-Z is still alive.
"""

import time
import uuid
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.core.files import locks
from django.db.models import Q
from django.db.models.functions import Now

from studio.runs.models import Heartbeat

HEARTBEAT_SECONDS = 1.5
HEARTBEAT_TIMEOUT = timedelta(seconds=6)


class DriverProcess:
    """This process as the others know it: its id, its heartbeat and its lock file."""

    def __init__(self, *, is_command: bool) -> None:
        self.id, self._is_command = uuid.uuid4().hex, is_command
        self.unreadable_runs: set[str] = set()
        """Runs whose logs turned out to be too new for this process, which does not claim them again."""
        self._last_beat_at = self._last_check_at = self._watching_since = float("-inf")
        path = _lock_file(self.id)
        path.parent.mkdir(exist_ok=True)
        self._lock = path.open("w")
        locks.lock(self._lock, locks.LOCK_EX)

    def beat(self) -> None:
        beat = Heartbeat(driver=self.id, seen_at=Now(), is_command=self._is_command)
        Heartbeat.objects.bulk_create(
            [beat], update_conflicts=True, unique_fields=["driver"], update_fields=["seen_at"]
        )
        self._last_beat_at = time.monotonic()

    def beat_if_due(self) -> None:
        if time.monotonic() - self._last_beat_at >= HEARTBEAT_SECONDS:
            self.beat()

    def close(self) -> None:
        self._lock.close()

    def find_dead(self) -> list[Heartbeat]:
        beats = list(
            Heartbeat.objects.exclude(driver=self.id).annotate(silent=Q(seen_at__lt=Now() - HEARTBEAT_TIMEOUT))
        )
        now = time.monotonic()
        # After an outage of the database everyone looks silent, so they get time to send a heartbeat.
        if now - self._last_check_at > HEARTBEAT_TIMEOUT.total_seconds() / 2:
            self._watching_since = now
        self._last_check_at = now
        trust_silence = now - self._watching_since > HEARTBEAT_TIMEOUT.total_seconds()
        return [beat for beat in beats if _is_dead(beat, silent=trust_silence and beat.silent)]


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
