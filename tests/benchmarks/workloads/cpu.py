"""CPU for the same calls: the whole server with a watcher, LangGraph, and bare httpx, taking turns."""

from statistics import median

from tests.benchmarks.shapes import Shape, ladder
from tests.benchmarks.table import ratio


def step(bench):
    shape = Shape(steps=100, tokens=5)
    yield compare(bench, "CPU per step, chain of 100", shape, shape.steps, target=0.45, rounds=7)


def burst(bench):
    shape = Shape(nodes=20, tokens=500)
    yield compare(bench, "CPU per token in a burst, 20 × 500", shape, shape.all_tokens, target=0.2, rounds=5)


def paced(bench):
    shape = Shape(nodes=20, tokens=100, gap_ms=25)
    yield compare(bench, "CPU per paced token, 20 × 100", shape, shape.all_tokens, target=0.65, rounds=3)


def compare(bench, what, shape, units, *, target, rounds):
    with bench.server() as server, bench.baselines() as baselines:
        saved = server.owner.save(ladder(shape))

        def measure_each():
            return server.cost_of(saved, shape.all_tokens).cpu, *(baseline.cpu_for(shape) for baseline in baselines)

        measure_each()
        with bench.profiling(server):
            samples = [measure_each() for _ in bench.rounds(rounds)]
    studio, graph, bare = (median(seconds) / units * 1e6 for seconds in zip(*samples, strict=True))
    detail = f"{studio:,.0f} µs; LangGraph {graph:,.0f} µs; bare httpx {bare:,.0f} µs"
    return ratio(target, f"{what}, against LangGraph", studio / graph, detail)
