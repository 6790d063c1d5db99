"""Work that other apps need done wherever runs are driven: in the server, in each worker and in a command."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from django.utils.module_loading import import_string

from studio import outages

if TYPE_CHECKING:
    from studio.runs.driving.driver import Driver

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Job:
    """Several processes run it at once, and any may die at any moment, so it works out what is due from rows."""

    function: str
    """The dotted path of an async function of the driver, which is imported only where it runs."""
    seconds: float
    """Between the end of one call and the next."""
    at_exit: bool = False
    """It gets a last call, and a moment to finish, when the process stops. A command may leave no other to do it."""
    in_commands: bool = True

    async def repeat(self, driver: "Driver", stopping: asyncio.Event) -> None:
        work: Callable[[], Awaitable[object]] = partial(import_string(self.function), driver)
        while not stopping.is_set():
            await self._call(work)
            with suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), self.seconds)
        if self.at_exit:
            await self._call(work)

    async def _call(self, work: Callable[[], Awaitable[object]]) -> None:
        try:
            with outages.suppressed():  # The driver reports a lost database.
                await work()
        except Exception:
            logger.exception("The background job %s failed; it will try again.", self.function)


JOBS: list[Job] = []
"""An app adds its own in `ready`."""
