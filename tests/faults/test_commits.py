"""What a commit does when it cannot know whether an earlier one got through."""

import asyncio

import pytest
from django.db.models import F

from runtime.engine.state.log import Log
from runtime.events import RunError
from studio.runs.driving.ports import DatabaseJournal
from studio.runs.driving.writer import RunLostError, Writer
from studio.runs.models import Run
from studio.runs.storage.reading import load_state
from tests.support.stalled_run import LADDER

pytestmark = pytest.mark.django_db(transaction=True)
NOTE = RunError(message="A note.", code="knob", non_fatal=True)


@pytest.fixture
def run(api_as, owner):
    api = api_as(owner)
    api.put("/api/ladders/stalled", {"source": LADDER})
    started = api.post("/api/runs", {"ladder": "local/stalled", "dryRun": True}).json()
    return Run.objects.select_related("user").get(id=started["id"])


def commit_notes(run):
    """Commit one note as an ordinary event and one as a step's first event, from the state that `run` holds."""
    log = Log(load_state(run))
    log.emit(NOTE)

    async def commit():
        writer = Writer("driver")
        writing = asyncio.create_task(writer.run())
        try:
            return await DatabaseJournal(run, writer).commit(log.state, log.take(), log.stamp([NOTE]))
        finally:
            writing.cancel()

    return asyncio.run(commit())


@pytest.mark.parametrize(("controls_changed", "stored"), [(False, 2), (True, 1)])
def test_a_commit_whose_acknowledgement_was_lost_can_be_sent_again(run, controls_changed, stored):
    Run.objects.update(controls_version=int(controls_changed))
    assert [commit_notes(run), commit_notes(run)] == [not controls_changed] * 2
    assert run.events.count() == Run.objects.get().last_seq == run.last_seq + stored


def test_an_earlier_holder_cannot_write(run):
    Run.objects.update(epoch=F("epoch") + 1)
    with pytest.raises(RunLostError):
        commit_notes(run)
    assert run.events.count() == run.last_seq
