"""Work that is batched or put off to save time, and must lose nothing by it."""

import asyncio

import pytest
from channels.testing import WebsocketCommunicator

from runtime.engine.state.log import Log
from runtime.events import RunError
from studio.accounts.credentials import from_bearer
from studio.runs.driving import claims, driver
from studio.runs.driving.ports import DatabaseJournal
from studio.runs.driving.writer import RunLostError, Writer
from studio.runs.live.consumer import FRAME_GAP_SECONDS, RunConsumer
from studio.runs.live.feed import feed
from studio.runs.models import Run
from studio.runs.storage.reading import load_state
from studio.runs.storage.threads import in_database
from tests.studio.runs.driving import eventually
from tests.studio.runs.ladders import SINGLE
from tests.support.studio import TIMEOUT

pytestmark = pytest.mark.django_db(transaction=True)
NOTE = RunError(message="A note.", code="knob", non_fatal=True)


@pytest.fixture
def api(api_as, owner, settings, tmp_path):
    settings.RUNS_DIR = tmp_path
    api = api_as(owner)
    api.put("/api/ladders/one", {"source": SINGLE})
    return api


def start(api):
    started = api.post("/api/runs", {"ladder": "local/one", "dryRun": True}).json()
    return Run.objects.select_related("user").get(id=started["id"])


def commit_note(journal, log):
    log.emit(NOTE)
    return journal.commit(log.state, log.take(), ())


def test_a_changed_row_in_a_group_commit_affects_only_its_own_run(api):
    runs = _, taken, controlled = [start(api) for _ in range(3)]
    logs = [Log(load_state(run)) for run in runs]
    Run.objects.filter(id=taken.id).update(epoch=1)
    api.post(f"/api/runs/{controlled.id}/pause")

    async def commit_together():
        writer = Writer("driver")
        journals = [DatabaseJournal(run, writer) for run in runs]
        commits = asyncio.gather(*map(commit_note, journals, logs), return_exceptions=True)
        writing = asyncio.create_task(writer.run())  # Last, so that it finds all three waiting.
        outcomes = await commits
        writing.cancel()
        return outcomes, [journal.controls.pause_request for journal in journals]

    (stored, lost, changed), pause_requests = asyncio.run(commit_together())
    assert (stored, type(lost), changed) == (True, RunLostError, False)
    assert pause_requests == [None, None, "requested"]
    assert [run.events.count() - run.last_seq for run in runs] == [1, 0, 1]
    assert [Run.objects.get(id=run.id).last_seq - run.last_seq for run in runs] == [1, 0, 1]


def test_commits_within_the_gap_between_frames_share_a_frame(api, monkeypatch):
    run, gap_ends, sleep = start(api), asyncio.Event(), asyncio.sleep
    log, credential = Log(load_state(run)), from_bearer(api.defaults["HTTP_AUTHORIZATION"])
    monkeypatch.setattr(asyncio, "sleep", lambda delay: gap_ends.wait() if delay == FRAME_GAP_SECONDS else sleep(delay))

    async def frame_after_three_commits():
        socket, writer = WebsocketCommunicator(RunConsumer.as_asgi(), "/"), Writer("driver")
        socket.scope |= {"credential": credential, "url_route": {"kwargs": {"id": run.id}}}
        writing, journal = asyncio.create_task(writer.run()), DatabaseJournal(run, writer)
        await socket.connect(TIMEOUT)
        await socket.receive_json_from(TIMEOUT)
        with feed().follow(run.id, run.last_seq) as other_reader:
            for _ in range(3):
                await commit_note(journal, log)
                while not await anext(other_reader):  # Once it has the commit, so has the socket's reader.
                    pass
        gap_ends.set()
        frame = await socket.receive_json_from(TIMEOUT)
        await socket.disconnect()
        writing.cancel()
        return frame

    assert [event["seq"] - run.last_seq for event in asyncio.run(frame_after_three_commits())["events"]] == [1, 2, 3]


def test_an_idle_driver_searches_less_often_but_finds_a_run_queued_with_no_notice(api, monkeypatch):
    monkeypatch.setattr("studio.runs.starting.announce_on_commit", lambda *run_ids: None)
    statuses = []

    async def poll_until_claimed():
        claimed = asyncio.Event()

        async def between_polls(wake, seconds):
            if run := await in_database(Run.objects.first):
                statuses.append(run.status)
                if run.status != "queued":
                    claimed.set()
                    await asyncio.Event().wait()
            else:
                await in_database(start, api)
            return False

        monkeypatch.setattr(driver, "set_within", between_polls)
        async with driver.Driver():
            await asyncio.wait_for(claimed.wait(), TIMEOUT)
            await eventually(Run.objects.filter(status="completed").exists)

    asyncio.run(poll_until_claimed())
    assert statuses[:-1] == ["queued", "queued"]


def test_a_notice_wakes_an_idle_driver_at_once(api, monkeypatch):
    monkeypatch.setattr(driver, "POLL_SECONDS", 3600)
    searches, claim_next = [], claims.claim_next
    monkeypatch.setattr(claims, "claim_next", lambda *args: searches.append(claim_next(*args)) or searches[-1])

    async def start_while_idle():
        async with driver.Driver():
            await eventually(lambda: searches)
            await in_database(start, api)
            await eventually(Run.objects.filter(status="completed").exists)

    asyncio.run(start_while_idle())
    assert searches[0] == []
    assert Run.objects.get().status == "completed"
