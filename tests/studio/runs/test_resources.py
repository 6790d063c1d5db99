"""The memory budget, and slow work in other processes."""

import asyncio
import os
import signal
from concurrent.futures import CancelledError
from functools import partial

import pytest

from studio import compute
from studio.runs.driving.resources import MemoryBudget, ProcessResources, RunResources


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


async def test_one_runs_prompts_take_at_most_half_of_the_budget(settings):
    settings.RUN_MEMORY_MB = 1
    run, sent = RunResources(ProcessResources(), 1), []

    async def send():
        async with run.sending(100_000):
            sent.append("second")

    async with run.sending(100_000):
        second = asyncio.create_task(send())
        async with run.sending(10), run.sending(10):
            sent.append("small")
        assert await is_waiting(second)
    await second
    assert sent == ["small", "second"]


def test_only_slow_work_goes_to_another_process_and_a_killed_one_is_replaced():
    where = partial(compute.for_user, 1, os.getpid)
    assert where(effort=1) == os.getpid()
    first = where(effort=10**6)
    compute.stop()
    assert len({os.getpid(), first, where(effort=10**6)}) == 3
    compute.stop()


def test_cancelled_work_is_stopped_and_an_error_reaches_the_caller():
    checks = iter([False, True])
    with pytest.raises(CancelledError):
        compute.for_user(1, signal.pause, 10**6, partial(next, checks))
    with pytest.raises(ValueError, match="invalid literal"):
        compute.for_user(1, partial(int, "x"), 10**6)
    compute.stop()
