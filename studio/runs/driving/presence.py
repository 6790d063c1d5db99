"""Telling a dead process from a live one.

A process that drives runs keeps a heartbeat in the database and a lock on a file in its home. The heartbeat is what
other machines go by. Processes on the same home have the lock as well, which knows of a death at once, and knows that
a `run` command stopped with Ctrl-Z is still alive.
"""

import time
import uuid
from datetime import datetime, timedelta
from pathlib import Path

from django.conf import settings
from django.core.files import locks
from django.db.models import Q
from django.db.models.functions import Now

from studio.runs.models import Heartbeat

BEAT_SECONDS = 1.5
SILENCE = timedelta(seconds=6)


class Presence:
    def __init__(self, *, is_command: bool) -> None:
        self.id, self._is_command = uuid.uuid4().hex, is_command
        self._beaten_at = self._looked_at = self._watching_since = float("-inf")
        path = _lock_file(self.id)
        path.parent.mkdir(exist_ok=True)
        self._lock = path.open("w")
        locks.lock(self._lock, locks.LOCK_EX)

    def beat(self) -> None:
        if time.monotonic() - self._beaten_at >= BEAT_SECONDS:
            beat = Heartbeat(driver=self.id, seen_at=Now(), is_command=self._is_command)
            Heartbeat.objects.bulk_create(
                [beat], update_conflicts=True, unique_fields=["driver"], update_fields=["seen_at"]
            )
            self._beaten_at = time.monotonic()

    def leave(self) -> None:
        self._lock.close()
        forget(self.id)

    def the_dead(self) -> dict[str, datetime]:
        """The other drivers that have died, and when each was last heard from."""
        beats = list(Heartbeat.objects.exclude(driver=self.id).annotate(silent=Q(seen_at__lt=Now() - SILENCE)))
        now = time.monotonic()
        # After an outage of the database everyone looks silent, so they get time to speak.
        if now - self._looked_at > SILENCE.total_seconds() / 2:
            self._watching_since = now
        self._looked_at = now
        trust_silence = now - self._watching_since > 2 * BEAT_SECONDS
        return {beat.driver: beat.seen_at for beat in beats if _is_dead(beat, silent=trust_silence and beat.silent)}


def forget(driver: str) -> None:
    _lock_file(driver).unlink(missing_ok=True)
    Heartbeat.objects.filter(driver=driver).delete()


def _is_dead(beat: Heartbeat, *, silent: bool) -> bool:
    try:
        with _lock_file(beat.driver).open() as file:
            return locks.lock(file, locks.LOCK_SH | locks.LOCK_NB) or (silent and not beat.is_command)
    except FileNotFoundError:
        return silent


def _lock_file(driver: str) -> Path:
    return settings.HOME / "drivers" / driver
