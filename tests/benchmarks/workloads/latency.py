"""How long a token takes from the provider to a watcher. No call streams until every watcher is connected."""

import time
from statistics import median, quantiles

from tests.benchmarks.shapes import Shape, ladder
from tests.benchmarks.table import under

RUNS = 50
BUSY = Shape(nodes=5, tokens=100, gap_ms=50, held=True, stamped=True)
LONE = Shape(tokens=2, gap_ms=50, held=True, stamped=True)
QUIET_SECONDS = 0.1


def measure(bench):
    with bench.server() as server:
        busy, lone = (server.owner.save(ladder(shape)) for shape in (BUSY, LONE))

        def delays(saved, shape, runs):
            def release():
                time.sleep(QUIET_SECONDS)  # For the sockets to catch up with their logs.
                bench.mock.release(runs * shape.calls)

            with server.measure_cost(runs):
                watchers = server.watched(saved, runs, once_watching=release)
            assert all(seen.token_count == shape.all_tokens for seen in watchers), "Tokens were lost."
            return [delay for seen in watchers for delay in seen.delays_ms]

        delays(lone, LONE, RUNS)
        firsts = [delays(lone, LONE, 1)[0] for _ in range(15)]
        with bench.profiling(server):
            rounds = [quantiles(delays(busy, BUSY, RUNS), n=100) for _ in bench.rounds(3)]
    p50, p99 = (median(percentiles[rank - 1] for percentiles in rounds) for rank in (50, 99))
    yield under(150, "ms", "Provider to watcher, p99: 50 runs of 5 nodes at 20 tokens a second", p99, f"p50 {p50:.0f}")
    yield under(30, "ms", "A node's first token, on an idle server", median(firsts), f"slowest {max(firsts):.0f}")
