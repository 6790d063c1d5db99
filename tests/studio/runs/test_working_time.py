"""The stored working time is what the whole log gives, however the log was written."""

import asyncio
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from django.core.management import call_command

from runtime import events as ev
from runtime.events.envelope import timestamp
from studio.runs.models import Run
from studio.runs.storage.writing import insert_rows, row_of
from studio.runs.working_time import WorkClock
from tests.folds.logs import NESTED, logs_of, troubled_logs
from tests.studio.runs.ladders import AT_ANSWER, REVIEW
from tests.support.stalled_run import StalledRun
from tests.support.studio import Studio, body_of


def clock_of(events):
    clock = WorkClock()
    clock.advance(events)
    return clock


def from_log(user, run):
    return clock_of([ev.Event.from_dict(event) for event in user.events(run)]).milliseconds


def between(first, last):
    return (datetime.fromisoformat(last["at"]) - datetime.fromisoformat(first["at"])) // timedelta(milliseconds=1)


def test_pauses_and_a_forks_parent_are_left_out(alice, bob, provider):
    run = alice.finish(alice.save(REVIEW), breakpoints=AT_ANSWER)
    first, *_, paused = alice.events(run["id"])
    assert run["workingMs"] == between(first, paused)
    alice.act(run["id"], "resume")
    run = alice.settle(run["id"])
    resumed, *_, last = alice.events(run["id"])[paused["seq"] :]
    assert run["workingMs"] == between(first, paused) + between(resumed, last)

    fork = alice.act(run["id"], "fork", at=alice.events(run["id"], "step_start")[-1]["seq"])["id"]
    own = between(*alice.events(fork, "forked"), alice.events(fork)[-1])
    assert alice.act(fork, "abort")["workingMs"] == own == from_log(alice, fork)
    imported = body_of(bob.post("/api/runs/import", content=alice.get(f"/api/runs/{run['id']}/export").content))
    assert imported["workingMs"] == run["workingMs"]


def test_a_crash_keeps_the_time_up_to_the_last_token(tmp_path, provider):
    with Studio(tmp_path, provider) as studio:
        owner = studio.user()
        stalled = StalledRun(owner, provider)
        studio.kill()
        studio.start()
        stalled.finish(repeats=1)
        run = owner.read(stalled.id)
        assert run["workingMs"] == from_log(owner, stalled.id) < run["durationMs"]


@pytest.mark.django_db(transaction=True)
def test_the_migration_counts_as_the_clock_does(owner):
    expected, start = {}, datetime(2026, 1, 1, tzinfo=UTC)
    for log in [*asyncio.run(troubled_logs()), *asyncio.run(logs_of(NESTED, Random(1)))]:
        for whole in (log, log[: len(log) // 2]):
            id = f"run_{len(expected)}"
            events = [replace(each, at=timestamp(start + timedelta(seconds=each.seq**2))) for each in whole]
            Run.objects.create(id=id, user=owner)
            insert_rows(id, map(row_of, events))
            expected[id] = clock_of(events)
    call_command("migrate", "runs", "0009", verbosity=0, skip_checks=True)
    call_command("migrate", verbosity=0, skip_checks=True)
    assert {run.id: WorkClock.of(run) for run in Run.objects.all()} == expected
