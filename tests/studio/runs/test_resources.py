"""The memory budget, and slow work in other processes."""

import asyncio
import os
from functools import partial

from studio import compute
from studio.runs.driving.resources import MemoryBudget


async def is_waiting(task):
    await asyncio.sleep(0)
    return not task.done()


async def test_a_run_waits_for_memory_unless_it_is_its_users_earliest():
    budget = MemoryBudget(100)
    await budget.take(1, "first", 90)
    second = asyncio.create_task(budget.take(1, "second", 50))
    assert await is_waiting(second)

    await budget.take(1, "first", 50)
    await budget.take(2, "another user's", 50)
    budget.release(1, "first", 50)
    assert await is_waiting(second)

    budget.release(1, "first", 90)
    await second


def test_only_slow_work_goes_to_another_process_and_a_killed_one_is_replaced():
    where = partial(compute.for_user, 1, os.getpid)
    assert where(effort=1) == os.getpid()
    first = where(effort=10**6)
    compute.stop()
    assert len({os.getpid(), first, where(effort=10**6)}) == 3
    compute.stop()
