import asyncio
import threading

import pytest

from studio.ladders.library import save_ladder
from studio.runs.driving.driver import Driver
from studio.runs.models import InputRequest, Trigger
from studio.runs.schemas import RunRequest
from studio.runs.starting import start_run
from studio.runs.storage.threads import in_database
from tests.studio.runs.driving import eventually

ASK = "{ name: Ask, exit: a, steps: [{ id: a, type: ask, question: Why?, timeout: 1h }] }"
RUNS = 30


@pytest.mark.django_db(transaction=True)
async def test_waiting_runs_hold_no_task_or_thread(owner):
    await in_database(save_ladder, owner, "ask", ASK)
    async with Driver():
        loop, tasks, threads = asyncio.get_running_loop(), len(asyncio.all_tasks()), threading.active_count()
        for _ in range(RUNS):
            await in_database(start_run, owner, RunRequest(ladder="local/ask"), Trigger.API)
        await eventually(lambda: InputRequest.objects.count() == RUNS)
        await eventually(lambda: len(asyncio.all_tasks(loop)) <= tasks)
        assert threading.active_count() - threads < RUNS / 2  # The pools of a fixed size may have filled.
