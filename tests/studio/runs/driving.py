"""A driver in the test's own process."""

import asyncio

from studio.runs.driving.driver import Driver
from studio.runs.storage.threads import in_database
from tests.support.studio import TIMEOUT


async def eventually(condition):
    """`condition` may use the ORM."""
    async with asyncio.timeout(TIMEOUT):
        while not await in_database(condition):  # noqa: ASYNC110
            await asyncio.sleep(0.01)


async def drive_until(condition):
    async with Driver():
        await eventually(condition)
