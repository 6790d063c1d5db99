"""CPU for the same calls: the whole server with a watcher, LangGraph, and bare httpx, taking turns."""

from statistics import median

from tests.benchmarks.shapes import Shape, ladder
from tests.benchmarks.table import ratio


def step(bench):
    shape = Shape(steps=100, tokens=5)
    samples = take_turns(bench, shape, rounds=7)
    yield compare("CPU per step, chain of 100", samples, shape.steps, target=0.45)
    ratios = [studio / graph for studio, graph, _ in samples]
    yield ratio(0.45, "The same in its worst round", max(ratios), f"of {len(ratios)}; the best {min(ratios):.2f}")


def burst(bench):
    shape = Shape(nodes=20, tokens=500)
    samples = take_turns(bench, shape, rounds=5)
    yield compare("CPU per token in a burst, 20 × 500", samples, shape.all_tokens, target=0.08)


def paced(bench):
    shape = Shape(nodes=20, tokens=100, gap_ms=25)
    samples = take_turns(bench, shape, rounds=3)
    yield compare("CPU per paced token, 20 × 100", samples, shape.all_tokens, target=0.4)


def take_turns(bench, shape, *, rounds):
    """For each round, the CPU seconds of the studio, LangGraph and bare httpx."""
    with bench.server() as server, bench.baselines() as baselines:
        saved = server.owner.save(ladder(shape))

        def measure_each():
            return server.cost_of(saved, shape.all_tokens).cpu, *(baseline.cpu_for(shape) for baseline in baselines)

        measure_each()
        with bench.profiling(server):
            return [measure_each() for _ in bench.rounds(rounds)]


def compare(what, samples, units, *, target):
    studio, graph, bare = (median(seconds) / units * 1e6 for seconds in zip(*samples, strict=True))
    detail = f"{studio:,.0f} µs; LangGraph {graph:,.0f} µs; bare httpx {bare:,.0f} µs"
    return ratio(target, f"{what}, against LangGraph", studio / graph, detail)
