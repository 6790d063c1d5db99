"""An experiment of 10,000 one-call trials, with its results being read and a person's runs starting beside it."""

import time
from dataclasses import dataclass
from statistics import median

from tests.benchmarks.server import TIMEOUT, cpu_seconds
from tests.benchmarks.shapes import QUESTION, Shape, ladder
from tests.benchmarks.table import ratio, under, untargeted
from tests.studio.experiments.plans import upload
from tests.support.studio import body_of

CASES = 5000
VARIANTS = [{"name": "cold", "temperature": 0}, {"name": "warm", "temperature": 1}]
"""Their requests differ, so they look for calls to share and find none."""
TRIALS = CASES * len(VARIANTS)
CALL = Shape(tokens=5)
SAMPLE_SECONDS = 2
MOST_SECONDS = 4 * TIMEOUT


@dataclass(frozen=True)
class Sample:
    done: int
    at: float
    cpu: float
    megabytes: float


def measure(bench):
    with bench.server() as server:
        owner, saved = server.owner, server.owner.save(ladder(CALL))
        idle = [time_to_start(owner, saved) for _ in range(6)][1:]
        rows = (f"Question {number},{'word' if number % 2 else 'other'}\n" for number in range(CASES))
        plan = {"name": "Benchmark", "dataset": upload(owner, "input,answer\n" + "".join(rows)), "ladder": saved}
        plan |= {"variants": VARIANTS, "scorers": [{"name": "correct", "contains": {"column": "answer"}}]}
        began, samples, starts = time.monotonic(), [], []
        address = f"/api/experiments/{body_of(owner.post('/api/experiments', json=plan))['id']}"
        with bench.profiling(server):
            while (found := body_of(owner.get(address)))["status"] == "running":
                assert time.monotonic() - began < MOST_SECONDS, f"Only {found['done']} trials were done in time."
                samples.append(sample(server, found["done"]))
                starts.append(time_to_start(owner, saved))
                time.sleep(SAMPLE_SECONDS)
        samples.append(last := sample(server, found["done"]))
        means = [variant["scores"]["correct"]["mean"] for variant in found["variants"]]
        assert (found["done"], found["errors"], means) == (TRIALS, 0, [0.5, 0.5]), found
        assert bench.mock.status()["calls"] == TRIALS + len(starts) + len(idle) + 1
        reads = {part: time_to_read(bench, owner, address + part) for part in ("", "/cases?only=failures")}

    early, third, late = (next(each for each in samples if each.done >= TRIALS * share) for share in (0.1, 0.3, 0.8))
    rate, first_ms, last_ms = TRIALS / (last.at - began), cpu_per_trial(early, third), cpu_per_trial(late, last)
    yield untargeted("10,000 trials: trials a second", f"{rate:.0f}")
    yield ratio(1.3, "CPU per trial, late against early", last_ms / first_ms, f"{last_ms:.1f} ms; {first_ms:.1f} ms")
    memory = f"{last.megabytes:.0f} MB; {early.megabytes:.0f} MB after {early.done:,}"
    yield ratio(1.2, "Memory after 10,000 trials, against early", last.megabytes / early.megabytes, memory)
    detail = f"median {median(starts):.0f} of {len(starts)}; idle {median(idle):.0f}"
    yield under(250, "ms", "A person's run meanwhile, until its first token, at worst", max(starts), detail)
    for part, milliseconds in reads.items():
        yield under(250, "ms", f"`GET /api/experiments/{{id}}{part}` at the end", milliseconds)


def sample(server, done):
    process = server.process_info
    return Sample(done, time.monotonic(), cpu_seconds(process), process.memory_info().rss / 1e6)


def cpu_per_trial(before, after):
    return (after.cpu - before.cpu) * 1000 / (after.done - before.done)


def time_to_start(owner, saved):
    """Milliseconds from the request to the first token on the run's websocket."""
    began = time.monotonic()
    times = [time.monotonic() for event in owner.watch(owner.start(saved, QUESTION)) if event["type"] == "token"]
    return (times[0] - began) * 1000


def time_to_read(bench, owner, address):
    def once():
        began = time.monotonic()
        body_of(owner.get(address))
        return (time.monotonic() - began) * 1000

    return median(once() for _ in bench.rounds(5))
