"""CPU for a run of one call, as a chat request and as a trial, taking turns with the samples of an Inspect AI task."""

import asyncio
from dataclasses import replace
from statistics import median

import aiohttp

from tests.benchmarks.server import cpu_with_children
from tests.benchmarks.shapes import ladder
from tests.benchmarks.table import ratio, untargeted
from tests.benchmarks.trials import CALL, Trials

AT_ONCE = 24
"""An experiment's default. Requests and Inspect's samples are given the same."""
REQUESTS = 10 * AT_ONCE
LONE_REQUESTS = 100
TRIALS = 1000
SMALL_TASK = replace(CALL, nodes=AT_ONCE, steps=2)


def request(bench):
    with bench.server() as server, bench.inspect() as inspect:
        saved = server.owner.save(ladder(CALL))

        def per_request(count, at_once):
            calls = bench.mock.status()["calls"] + count
            cpu = cpu_for(server, lambda: asyncio.run(send(server.owner, saved, count, at_once)), traces=count)
            assert bench.mock.status()["calls"] == calls, "Each request must make one call."
            return cpu / count

        per_request(2 * AT_ONCE, AT_ONCE)
        inspect.cpu_for(SMALL_TASK)
        rounds = []
        for _ in bench.rounds(5):
            with bench.profiling(server):
                together = per_request(REQUESTS, AT_ONCE)
            rounds.append((together, per_request(LONE_REQUESTS, 1), per_sample(inspect, REQUESTS)))
    together, alone, sample = medians_ms(rounds)
    what = f"CPU per one-call run through `/v1`, against an Inspect sample, both {AT_ONCE} at once"
    yield ratio(1.0, what, together / sample, f"{together:.1f} ms; Inspect {sample:.1f} ms")
    what = "The same with requests sent one at a time, against that sample"
    yield untargeted(what, f"{alone / sample:.2f} ({alone:.1f} ms)")


def trial(bench):
    with bench.server(STUDIO_TRIALS_AT_ONCE=str(AT_ONCE)) as server, bench.inspect() as inspect:
        Trials(server.owner, bench.mock, 2 * AT_ONCE).run()
        inspect.cpu_for(SMALL_TASK)
        rounds = []
        for _ in bench.rounds(3):
            trials = Trials(server.owner, bench.mock, TRIALS)
            with bench.profiling(server):
                cpu = cpu_for(server, trials.run, traces=0)
            rounds.append((cpu / TRIALS, per_sample(inspect, TRIALS)))
    studio, sample = medians_ms(rounds)
    what = f"CPU per one-call trial in an experiment of {TRIALS:,}, against an Inspect sample, both {AT_ONCE} at once"
    yield ratio(0.5, what, studio / sample, f"{studio:.1f} ms; Inspect {sample:.1f} ms")


def cpu_for(server, work, traces):
    """With the server's compute processes, where a scorer may run."""
    before = cpu_with_children(server.process_info)
    with server.measure_cost(traces):
        work()
    return cpu_with_children(server.process_info) - before


def per_sample(inspect, count):
    """The difference between two tasks, which leaves out what starting and ending a task costs.

    They differ by about `count` samples, the size of the studio's work, since a sample costs less in a larger task.
    """
    large = replace(SMALL_TASK, steps=SMALL_TASK.steps + round(count / AT_ONCE))
    return (inspect.cpu_for(large) - inspect.cpu_for(SMALL_TASK)) / (large.calls - SMALL_TASK.calls)


def medians_ms(rounds):
    return [median(seconds) * 1000 for seconds in zip(*rounds, strict=True)]


async def send(owner, model, count, at_once):
    """As an OpenAI client does by default: with a key, on kept connections, and without streaming."""
    numbers = iter(range(count))

    async def client(session):
        for number in numbers:
            body = {"model": model, "messages": [{"role": "user", "content": f"Question {number}"}]}
            async with session.post("/v1/chat/completions", json=body) as response:
                assert response.ok, await response.text()
                [choice] = (await response.json())["choices"]
            assert choice["message"]["content"].split() == ["word"] * CALL.tokens, choice

    async with aiohttp.ClientSession(owner.url, headers=owner.authorization) as session:
        await asyncio.gather(*(client(session) for _ in range(at_once)))
