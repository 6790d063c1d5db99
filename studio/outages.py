"""A full disk or a lost database: what counts as one, and whether this process is in one now."""

import logging
import sqlite3
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from django.db import Error, InterfaceError, OperationalError

DISK = "The database cannot write to its disk, which may be full."
NO_ANSWER = "The database is not answering."

SQLITE_CODES = {
    sqlite3.SQLITE_FULL: DISK,
    sqlite3.SQLITE_IOERR: DISK,
    sqlite3.SQLITE_READONLY: DISK,
    sqlite3.SQLITE_CANTOPEN: NO_ANSWER,
    sqlite3.SQLITE_BUSY: NO_ANSWER,
    sqlite3.SQLITE_LOCKED: NO_ANSWER,
    sqlite3.SQLITE_PROTOCOL: NO_ANSWER,
}
POSTGRESQL_CODES = {
    "53100": DISK,
    "58030": DISK,
    "25006": DISK,  # Read-only, as during a failover.
    **dict.fromkeys(("08000", "08001", "08003", "08004", "08006", "08007", "53300"), NO_ANSWER),  # No connection.
    **dict.fromkeys(("57P01", "57P02", "57P03", "57P05", "25P03"), NO_ANSWER),  # The server ended the session.
    **dict.fromkeys(
        ("55P03", "57014", "40001", "40P01"), NO_ANSWER
    ),  # A timeout, or a conflict with another transaction.
}

logger = logging.getLogger(__name__)
_stalled: dict[Hashable, str] = {}


def cause(error: BaseException | None) -> str | None:
    """Why the database is out, or None if the error is the work's own, so that another try would fail too.

    The message is safe to show to anyone: the error itself may name a host or a path.
    """
    if not isinstance(error, Error):
        return None
    # After an outage the rollback can fail as well, with an error of its own.
    while error:
        if isinstance(error, Error) and (found := _cause_by_code(error)):
            return found
        error = error.__cause__ or error.__context__
    return None


def _cause_by_code(error: Error) -> str | None:
    original = error.__cause__
    if code := getattr(original, "sqlite_errorcode", None):
        return SQLITE_CODES.get(code & 0xFF)  # The higher bits only add detail.
    if code := getattr(original, "sqlstate", None):
        return POSTGRESQL_CODES.get(code)
    # Psycopg has no code when the server did not answer.
    unheard = hasattr(original, "sqlstate") and isinstance(error, OperationalError | InterfaceError)
    return NO_ANSWER if unheard else None


def refusal_detail(error: BaseException | None) -> str | None:
    """What to tell a request that met an outage. None for any other error."""
    why = cause(error)
    return why and f"{why} Try again when an operator has fixed it; runs will continue by themselves."


def current() -> str | None:
    """Why this process's runs are on hold."""
    return next(iter(_stalled.copy().values()), None)


@contextmanager
def suppressed() -> Iterator[None]:
    """`contextlib.suppress` for outages."""
    try:
        yield
    except Error as error:
        if not cause(error):
            raise


@contextmanager
def watching(work: Hashable) -> Iterator[None]:
    """Wraps each try at `work`. The process is in an outage from a try that meets one until a try that succeeds."""
    try:
        yield
    except Error as error:
        if why := cause(error):
            if not _stalled:
                logger.error("Runs are on hold. %s (%s)", why, error)
            _stalled[work] = why
        raise
    if _stalled.pop(work, None) and not _stalled:
        logger.warning("The database is back, and runs continue.")


def give_up(work: Hashable) -> None:
    _stalled.pop(work, None)
