"""Drivers' transactions. SQLite serializes all writers; on PostgreSQL, advisory locks serialize those that need it."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from django.db import connection, transaction


class AdvisoryLock(IntEnum):
    CLAIMS = int.from_bytes(b"claims")
    """The limits on runs at once hold only if claims are counted one after another."""
    SLATES = int.from_bytes(b"slates")
    """Two commits that each write several stored files could otherwise deadlock."""


@contextmanager
def driver_transaction(driver: str, lock: AdvisoryLock | None = None) -> Iterator[None]:
    """Named after the driver, for `terminate_transaction`. Lock waits time out, as the holder may be frozen."""
    with transaction.atomic():
        _on_postgresql(
            "SELECT set_config('application_name', %s, true), set_config('lock_timeout', '1s', true)", driver
        )
        if lock:
            _on_postgresql("SELECT pg_advisory_xact_lock(%s)", int(lock))
        yield


def terminate_transaction(driver: str) -> None:
    """End the transaction that a driver was in when it froze or was cut off, and so free its locks."""
    _on_postgresql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = %s", driver)


def _on_postgresql(query: str, value: str | int) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(query, [value])
