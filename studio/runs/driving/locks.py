"""Drivers' transactions. On SQLite all writers take turns; PostgreSQL has to be told which must."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from django.db import connection, transaction


class Turn(IntEnum):
    CLAIMS = int.from_bytes(b"claims")
    """The limits on runs at once hold only if claims are counted one after another."""
    SLATES = int.from_bytes(b"slates")
    """Two commits that each write several stored files could otherwise deadlock."""


@contextmanager
def transaction_of(driver: str, turn: Turn | None = None) -> Iterator[None]:
    """It bears the driver's name, for `break_off`. It soon gives up on a lock, whose holder may be frozen."""
    with transaction.atomic():
        _on_postgresql(
            "SELECT set_config('application_name', %s, true), set_config('lock_timeout', '1s', true)", driver
        )
        if turn:
            _on_postgresql("SELECT pg_advisory_xact_lock(%s)", int(turn))
        yield


def break_off(driver: str) -> None:
    """End the transaction that a driver was in when it froze or was cut off, and so free its locks."""
    _on_postgresql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = %s", driver)


def _on_postgresql(query: str, value: str | int) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(query, [value])
