"""Work that other apps need done wherever runs are driven: in the server, in each worker and in a command."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from django.utils.module_loading import import_string

from studio import outages

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Job:
    """Several processes run it at once, and any may die at any moment, so it works out what is due from rows."""

    function: str
    """The dotted path of an async function of no arguments, which is imported only where it runs."""
    seconds: float
    """Between the end of one call and the next."""

    async def repeat(self) -> None:
        work: Callable[[], Awaitable[object]] = import_string(self.function)
        while True:
            try:
                with outages.suppressed():  # The driver reports a lost database.
                    await work()
            except Exception:
                logger.exception("The background job %s failed; it will try again.", self.function)
            await asyncio.sleep(self.seconds)


JOBS: list[Job] = []
"""An app adds its own in `ready`."""
