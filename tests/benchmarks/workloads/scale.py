"""Whether costs stay flat: with many calls at once, and in a very long run."""

import threading
from contextlib import contextmanager, suppress
from statistics import median

import psutil

from tests.benchmarks.shapes import Shape, ladder
from tests.benchmarks.table import Row, ratio, under

STREAM = Shape(nodes=20, tokens=20, gap_ms=200, held=True)
LOOP = Shape(steps=100, tokens=5)


def streams(bench):
    """50 watched runs of 20 nodes, which is as many runs as one user may have at once by default."""
    with bench.server() as server:
        saved, lost = server.owner.save(ladder(STREAM)), []

        def cpu_per_call(calls):
            runs = calls // STREAM.calls
            with server.measure_cost(runs) as cost:
                watchers = server.watched(saved, runs, once_watching=lambda: bench.mock.release(calls))
            lost.append(calls * STREAM.tokens - sum(seen.token_count for seen in watchers))
            return cost.cpu / calls * 1000

        cpu_per_call(STREAM.calls)
        with bench.profiling(server), memory_samples(server.process_info) as memory:
            samples = [(cpu_per_call(200), cpu_per_call(1000)) for _ in bench.rounds(3)]
    few, many = map(median, zip(*samples, strict=True))
    yield Row("1,000 calls streaming at once: tokens lost", f"{sum(lost)}", "none", not any(lost))
    yield under(500, "MB", "1,000 calls streaming at once: peak memory", max(memory) / 1e6)
    yield ratio(1.3, "CPU per call, 1,000 at once against 200", many / few, f"{many:.1f} ms; {few:.1f} ms")


@contextmanager
def memory_samples(process):
    """The resident bytes of the process and its children."""
    samples, done = [], threading.Event()

    def sample():
        while not done.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                samples.append(sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()


def long(bench):
    """One ladder of 100 steps, looped 5 times and 50."""
    with bench.server() as server:
        saved = server.owner.save(ladder(LOOP))

        def per_step(loops):
            before, steps = server.stored_bytes(), loops * LOOP.steps
            cost = server.cost_of(saved, loops * LOOP.all_tokens, maxLoops=loops)
            return cost.seconds / steps * 1000, (server.stored_bytes() - before) / steps

        per_step(1)
        with bench.profiling(server):
            samples = [(*per_step(5), *per_step(50)) for _ in bench.rounds(1)]
    short_ms, short_bytes, long_ms, long_bytes = map(median, zip(*samples, strict=True))
    what = "per step, a run of 5,000 against one of 500"
    yield ratio(1.3, f"Time {what}", long_ms / short_ms, f"{long_ms:.1f} ms; {short_ms:.1f} ms")
    yield ratio(1.3, f"Stored bytes {what}", long_bytes / short_bytes, f"{long_bytes:,.0f}; {short_bytes:,.0f}")
