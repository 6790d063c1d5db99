"""A process that is busy with one run's work goes on serving the others, and goes on being heard from."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from studio.runs.driving import heartbeats
from studio.runs.driving.driver import Driver
from studio.runs.models import Heartbeat, Run
from studio.runs.storage.threads import in_database, in_large_writer, in_writer
from studio.slates import writes
from studio.slates.models import StoredFile
from tests.studio.runs.driving import drive_until, eventually
from tests.support.studio import TIMEOUT, until

pytestmark = pytest.mark.django_db(transaction=True)
APPEND = """
name: Append
exit: a
slates: [{title: Memory, folders: [{name: notes, files: [{name: notes.md}]}]}]
steps:
  - id: a
    systemPrompt: GO
    then: {write: {to: {slate: Memory, folder: notes, file: notes.md}, from: input.context}}
"""


def last_beat():
    try:
        return Heartbeat.objects.values_list("seen_at", flat=True).first()
    finally:
        connection.close()


def test_the_heartbeat_needs_neither_the_event_loop_nor_the_writer(monkeypatch):
    monkeypatch.setattr(heartbeats, "HEARTBEAT_SECONDS", 0.01)
    beats, free = set(), threading.Event()

    async def block_both():
        async with Driver():
            writer = asyncio.create_task(in_writer(free.wait, TIMEOUT))
            await asyncio.sleep(0)
            with ThreadPoolExecutor(1) as thread:
                until(lambda: beats.add(thread.submit(last_beat).result()) or len(beats) > 5, "heartbeats", 10)
            free.set()
            await writer

    asyncio.run(block_both())
    assert not Heartbeat.objects.exists()


@pytest.fixture
def start(api_as, owner, other_user, provider, settings, tmp_path):
    settings.RUNS_DIR, settings.STUDIO_BASE_URL, settings.STUDIO_MODEL = tmp_path, provider.url, "scripted"
    for user in (owner, other_user):
        api_as(user).put("/api/ladders/append", {"source": APPEND})
    return lambda user, text: api_as(user).post("/api/runs", {"ladder": "local/append", "input": text}).json()["id"]


def completed(run):
    return Run.objects.filter(id=run, status="completed").exists


@pytest.mark.parametrize("slow_part", ["computing", "storing"])
def test_a_slow_write_holds_up_no_other_run_and_commits_with_its_step(start, owner, other_user, monkeypatch, slow_part):
    reached, free, write_all = threading.Event(), threading.Event(), writes.write_all

    def slowly(file, folder, operations):
        if len(operations[0].value) > 1000:
            reached.set()
            if slow_part == "computing":
                free.wait(TIMEOUT)
        return write_all(file, folder, operations)

    monkeypatch.setattr(writes, "write_all", slowly)
    large = start(owner, "x" * 60_000)

    async def drive():
        blocked = asyncio.create_task(in_large_writer(free.wait, TIMEOUT if slow_part == "storing" else 0))
        async with Driver():
            await eventually(reached.is_set)
            await eventually(completed(await in_database(start, other_user, "small")))
            logged = Run.objects.filter(id=large, events__type__in=["slate_write", "step_complete"])
            assert not await in_database(lambda: logged.exists() or owner.stored_files.exists())
            free.set()
            await eventually(completed(large))
        await blocked

    asyncio.run(drive())
    assert [file.content for file in StoredFile.objects.all()] == ["small", "x" * 60_000]


def test_a_database_error_that_is_no_outage_fails_one_run(start, owner, other_user, monkeypatch):
    apply = writes.FileWrites.apply

    def broken_for_the_owner(self):
        if self.store.user_id == owner.pk:
            connection.cursor().execute("SELECT no_such_column FROM runs_run")
        apply(self)

    monkeypatch.setattr(writes.FileWrites, "apply", broken_for_the_owner)
    runs = [start(user, "text") for user in (owner, other_user)]
    asyncio.run(drive_until(lambda: not Run.objects.filter(ended_at=None).exists()))
    assert [Run.objects.get(id=run).status for run in runs] == ["failed", "completed"]
