"""Resuming and forking a run that has made 2,000 calls."""

import time
from statistics import median

from tests.benchmarks.server import TIMEOUT
from tests.benchmarks.shapes import QUESTION, Shape, ladder
from tests.benchmarks.table import under

HISTORY = Shape(steps=100, nodes=20, tokens=50)


def paused_after_history(owner, next_steps):
    """A run that has made its 2,000 calls, and pauses before each step that follows."""
    breakpoints = [{"stepId": f"s{HISTORY.steps + number}"} for number in range(next_steps.steps)]
    run = owner.start(owner.save(ladder(HISTORY, next_steps)), QUESTION, breakpoints=breakpoints)
    paused = owner.settle(run, TIMEOUT)
    assert (paused["status"], paused["calls"]) == ("paused", HISTORY.calls), paused
    return run


def measure(bench):
    rounds = bench.rounds(5)
    with bench.server() as server:
        owner = server.owner
        run = paused_after_history(owner, Shape(steps=len(rounds) + 2))

        def resume():
            calls, began = bench.mock.status()["calls"], time.monotonic()
            owner.act(run, "resume")
            owner.settle(run)
            status = bench.mock.status()
            assert status["calls"] == calls + 1, "The run did not make its one call."
            return status["last_call_at"] - began

        def fork():
            began = time.monotonic()
            status = owner.settle(owner.act(run, "fork", at=at)["id"])["status"]
            assert status == "paused", f"The fork is {status}."
            return time.monotonic() - began

        resume()
        at = owner.events(run, "step_start")[-1]["seq"]
        fork()
        with bench.profiling(server):
            resumes, forks = zip(*[(resume(), fork()) for _ in rounds], strict=True)
    yield under(0.5, "s", "Resume of a 2,000-call run, until its next call reaches the provider", median(resumes))
    yield under(0.5, "s", "Fork of a 2,000-call run at its last step, until the fork is paused there", median(forks))
