"""A full disk or a lost database: what counts as one, and whether this process is in one now."""

import logging
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError

OUTAGES = (OperationalError, InterfaceError)
"""Errors that say nothing against the work itself, so that it is worth trying again."""

logger = logging.getLogger(__name__)
_stalled: dict[Hashable, str] = {}


def cause(error: BaseException) -> str:
    """A message that is safe to show to anyone: the error itself may name a host or a path."""
    if any(word in f"{error} {error.__context__}" for word in ("disk", "space")):
        return "The database cannot write to its disk, which may be full."
    return "The database is not answering."


def refusal_detail(error: BaseException) -> str:
    return f"{cause(error)} Try again when an operator has fixed it; runs will continue by themselves."


def current() -> str | None:
    """Why this process's runs are on hold."""
    return next(iter(_stalled.copy().values()), None)


@contextmanager
def watching(work: Hashable) -> Iterator[None]:
    """Wraps each try at `work`. The process is in an outage from a try that fails until one that does not."""
    try:
        yield
    except OUTAGES as error:
        if not _stalled:
            logger.error("Runs are on hold. %s (%s)", cause(error), error)
        _stalled[work] = cause(error)
        raise
    if _stalled.pop(work, None) and not _stalled:
        logger.warning("The database is back, and runs continue.")


def give_up(work: Hashable) -> None:
    _stalled.pop(work, None)
