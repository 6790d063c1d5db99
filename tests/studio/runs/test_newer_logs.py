"""What this version does with a run that a newer one has written to."""

import asyncio
import json

import pytest
from django.core.management import call_command
from django.db.models import F

from runtime.events import FORMAT
from studio.runs.driving.driver import Driver
from studio.runs.models import Run
from studio.runs.storage.threads import in_database
from tests.studio.runs.driving import drive_until, eventually
from tests.studio.runs.ladders import AT_ANSWER, REVIEW, rules

pytestmark = pytest.mark.django_db(transaction=True)
NEWER = "A newer version of Ladder Studio wrote this run"


def raise_format(run):
    Run.objects.filter(id=run.id).update(log_format=FORMAT + 1)


def add_unknown_event(run):
    run.events.create(seq=run.last_seq + 1, instance=0, type="from_the_future", at="2030-01-01T00:00:00Z", data="{}")
    Run.objects.filter(id=run.id).update(last_seq=F("last_seq") + 1)


def add_unknown_ladder_key(run):
    start = json.loads(run.events.get(seq=1).data)
    start["program"]["ladder"]["fromTheFuture"] = True
    run.events.filter(seq=1).update(data=json.dumps(start))


every_sign = pytest.mark.parametrize("make_newer", [raise_format, add_unknown_event, add_unknown_ladder_key])


@pytest.fixture
def api(api_as, owner, settings, tmp_path):
    settings.RUNS_DIR = tmp_path
    api = api_as(owner)
    api.put("/api/ladders/review", {"source": REVIEW})
    return api


def start(api, **options):
    return Run.objects.get(id=api.post("/api/runs", {"ladder": "local/review", "dryRun": True, **options}).json()["id"])


def drive(run, status):
    asyncio.run(drive_until(Run.objects.filter(id=run.id, status=status).exists))
    run.refresh_from_db()
    return run


@every_sign
def test_a_driver_leaves_the_run_alone_and_drives_the_others(api, make_newer, caplog):
    newer = start(api)
    make_newer(newer)
    log = list(newer.events.values_list())

    async def drive_later_runs():
        async with Driver():
            for _ in range(2):  # Each takes a search of the queue, which could claim the newer run again.
                later = await in_database(start, api)
                await eventually(Run.objects.filter(id=later.id, status="completed").exists)

    asyncio.run(drive_later_runs())
    newer.refresh_from_db()
    assert list(newer.events.values_list()) == log
    assert (newer.driver, newer.interrupted_at, newer.crash_count) == ("", None, 0)
    claims = int(make_newer is not raise_format)
    assert (newer.epoch, caplog.text.count(f"Run {newer.id} is left for another process. {NEWER}")) == (
        2 * claims,
        claims,
    )
    assert NEWER in api.get(f"/api/runs/{newer.id}").json()["onHold"]
    assert api.delete(f"/api/runs/{newer.id}").status_code == 204


def test_a_process_that_can_read_the_run_takes_it_and_records_its_format(api):
    run = start(api)
    assert run.log_format == FORMAT
    Run.objects.update(log_format=FORMAT - 1, hold_reason="An older process could not read it.")
    drive(run, "completed")
    assert (run.log_format, run.hold_reason) == (FORMAT, "")


@every_sign
def test_whatever_parses_the_log_is_refused_and_the_rest_works(api, pages_as, owner, make_newer, capsys):
    paused, ended = start(api, breakpoints=AT_ANSWER), start(api)
    for run, status in ((paused, "paused"), (ended, "completed")):
        make_newer(drive(run, status))
        run.refresh_from_db()
    ended.trace_file.delete()
    at_rest, finished = f"/api/runs/{paused.id}", f"/api/runs/{ended.id}"
    answers = [
        *(api.post(f"{at_rest}/{action}", {}) for action in ("resume", "step", "abort")),
        api.post(f"{at_rest}/edits", {"ifSeq": paused.last_seq, "edits": [rules("New.")]}),
        api.put(f"{at_rest}/breakpoints", {"breakpoints": []}),
        api.post(f"{finished}/replay", {}),
        *(api.get(f"{finished}/{part}") for part in ("state", "cost", "trace", f"compare/{paused.id}")),
        pages_as(owner).get(f"/runs/{ended.id}/compare/{paused.id}"),
    ]
    if make_newer is not add_unknown_event:  # A fork reads only the events before its step.
        step = ended.events.filter(type="step_start").latest("seq").seq
        answers += [api.post(f"{finished}/{action}", {"at": step}) for action in ("fork", "fork/preview")]
    assert [(each.status_code, NEWER in each.text) for each in answers] == [(409, True)] * len(answers)
    assert paused.events.count() == paused.last_seq
    assert not Run.objects.get(id=paused.id).abort_requested

    for action in ("show", "replay"):
        with pytest.raises(SystemExit, match="2"):
            call_command("runs", action, ended.id)
        assert NEWER in capsys.readouterr().err
    call_command("runs", "export", ended.id)
    export = json.loads(capsys.readouterr().out)
    assert (len(export["events"]), export["ladder"]["source"]) == (ended.last_seq, REVIEW)
    assert [api.get(url).status_code for url in (finished, f"{finished}/events", "/api/runs")] == [200] * 3
    assert [api.delete(url).status_code for url in (at_rest, finished)] == [204] * 2
