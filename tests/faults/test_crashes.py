import signal
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.stalled_run import CALLS, StalledRun
from tests.support.studio import TIMEOUT, Studio, body_of, until

pytestmark = pytest.mark.timeout(240)


@pytest.fixture(scope="module")
def own_studio(tmp_path_factory, scripted_server):
    with Studio(tmp_path_factory.mktemp("home"), scripted_server) as studio:
        yield studio


@pytest.fixture
def studio(own_studio):
    """One that these tests may stop and kill."""
    if own_studio.process.poll() is not None:
        own_studio.start()
    return own_studio


def sql(studio, query, *values):
    with closing(sqlite3.connect(studio.home / "studio.sqlite3", TIMEOUT, isolation_level=None)) as database:
        return database.execute(query, values).fetchall()


def stored_time(**from_now):
    return f"{datetime.now(UTC) + timedelta(**from_now):%F %T.%f}"


def backdate_heartbeat(studio, run, minutes):
    query = "UPDATE runs_heartbeat SET seen_at = ? WHERE driver = (SELECT driver FROM runs_run WHERE id = ?)"
    sql(studio, query, stored_time(minutes=-minutes), run.id)


def assert_paused_after_a_crash(run):
    paused = run.caller.settle(run.id)
    assert (paused["status"], paused["pauseReason"]) == ("paused", "recovered")


@contextmanager
def run_command(studio, provider):
    """The run of a `run` command, and the command's process."""
    owner, processes = studio.user(), []

    def start(ladder):
        shell = Studio(studio.home, provider, STUDIO_API_KEY="sk-the-commands")
        processes.append(shell.spawn("run", ladder, "--input", "hello", stderr=subprocess.DEVNULL))
        return until(lambda: body_of(owner.get("/api/runs", params={"ladder": ladder}))["runs"], "the run", 90)[0]["id"]

    try:
        yield StalledRun(owner, provider, start), processes[0]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_killed_run_recovers_twice_and_then_waits_for_a_person(studio, provider):
    run = StalledRun(studio.user(), provider)
    for attempts in (2, 3):
        studio.kill()
        studio.start()
        run.hold.wait_until_reached(attempts)
    studio.kill()
    studio.start()
    assert_paused_after_a_crash(run)
    assert run.hold.reached == 3
    run.caller.act(run.id, "resume")
    run.hold.wait_until_reached(4)
    events = run.finish(repeats=3)
    interrupted = next(event["data"] for event in events if event["type"] == "attempt_ended")
    assert (interrupted["cause"], interrupted["estimated"], interrupted["costUsd"] > 0) == ("crash", True, True)


def test_a_run_that_crashed_over_ten_minutes_ago_waits_for_a_person(studio, provider):
    run = StalledRun(studio.user(), provider)
    studio.kill()
    backdate_heartbeat(studio, run, minutes=11)
    studio.start()
    assert_paused_after_a_crash(run)
    assert run.hold.reached == 1
    run.caller.act(run.id, "resume")
    run.finish(repeats=1)


def test_a_run_that_cannot_be_read_fails_and_stops_no_other(studio, provider):
    run = StalledRun(studio.user(), provider)
    damaged, crash_looping = (run.caller.start(run.ladder, slateScope="other") for _ in range(2))
    run.hold.wait_until_reached(3)
    studio.kill()
    sql(studio, "UPDATE runs_event SET data = '{}' WHERE run_id = ? AND seq = 1", damaged)
    sql(studio, "UPDATE runs_run SET deaths = 10, crashes_caused = 10 WHERE id = ?", crash_looping)
    studio.start()
    for each in (damaged, crash_looping):
        failed = run.caller.settle(each)
        assert (failed["status"], "cannot read this run's log" in failed["error"]) == ("failed", True)
        assert list(run.caller.watch(each))[-1]["seq"] == failed["lastSeq"]
    run.hold.release()
    assert run.caller.settle(run.id)["output"] == "answer"


def test_sigterm_lets_the_step_end_and_starts_no_other(studio, provider):
    run = StalledRun(studio.user(), provider)
    studio.process.terminate()
    until(lambda: "Letting the steps in progress end" in studio.log, "the drain")
    run.hold.release()
    assert studio.process.wait(TIMEOUT) == 0
    assert len(provider.prompts) == CALLS - 1
    assert sql(studio, "SELECT driver, deaths FROM runs_run WHERE id = ?", run.id) == [("", 0)]
    studio.start()
    run.finish(repeats=0)


def test_sigterm_does_not_wait_for_ever(studio, provider):
    run = StalledRun(studio.user(), provider)
    assert studio.stop() == 0
    assert sql(studio, "SELECT driver, deaths FROM runs_run WHERE id = ?", run.id) == [("", 0)]
    studio.start()
    run.finish(repeats=1)


def test_a_run_command_keeps_its_run_while_it_lives_even_if_it_is_stopped(studio, provider):
    with run_command(studio, provider) as (run, command):

        def stop_outside_a_transaction():
            command.send_signal(signal.SIGSTOP)
            try:
                with closing(sqlite3.connect(studio.home / "studio.sqlite3", 1)) as database:
                    return database.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                command.send_signal(signal.SIGCONT)

        until(stop_outside_a_transaction)
        backdate_heartbeat(studio, run, minutes=1)
        sql(studio, "INSERT INTO runs_heartbeat VALUES ('elsewhere', ?, true)", stored_time(minutes=-1))
        until(
            lambda: not sql(studio, "SELECT 1 FROM runs_heartbeat WHERE driver = 'elsewhere'"),
            "the check for dead processes",
        )
        command.send_signal(signal.SIGCONT)

        run.caller.act(run.id, "pause")
        run.hold.release()
        assert run.caller.settle(run.id)["status"] == "paused"
        run.caller.act(run.id, "resume")
        run.finish(repeats=0)
        assert command.wait(TIMEOUT) == 0
        assert {request.headers["authorization"] for request in provider.requests} == {"Bearer sk-the-commands"}


def test_the_server_takes_the_run_of_a_killed_command(studio, provider):
    with run_command(studio, provider) as (run, command):
        command.kill()
        run.hold.wait_until_reached(2)
        run.finish(repeats=1)
