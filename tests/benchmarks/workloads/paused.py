"""What the server holds for runs that have made a call and paused."""

import re
import signal
import subprocess
import sys
import time

from tests.benchmarks.server import TIMEOUT, Server
from tests.benchmarks.shapes import QUESTION, Shape, ladder
from tests.benchmarks.table import Row
from tests.support.studio import ROOT, until

RUNS = 1000
WARM_UP_RUNS = 100
QUIET_SECONDS = 2
ALLOCATOR_TOLERANCE_MB = 5


class CountedServer(Server):
    def spawn(self, *words, **options):
        command = [sys.executable, "-m", "tests.benchmarks.object_counts", *map(str, words)]
        return subprocess.Popen(command, cwd=ROOT, env=self.environment, text=True, **options)

    def resource_usage(self):
        """Tasks, objects, threads and megabytes."""
        time.sleep(QUIET_SECONDS)  # Daphne clears away finished requests once a second.
        earlier = len(self.log)
        self.process.send_signal(signal.SIGUSR1)
        counts = until(lambda: re.search(r"counts: (\d+) tasks, (\d+) objects", self.log[earlier:]), "the counts")
        return *map(int, counts.groups()), self.process_info.num_threads(), self.process_info.memory_info().rss / 1e6


def measure(bench):
    with bench.server(CountedServer) as server:
        owner = server.owner
        saved = owner.save(ladder(Shape(steps=2, tokens=200)))

        def pause(count):
            runs = [owner.start(saved, QUESTION, breakpoints=[{"stepId": "s1"}]) for _ in range(count)]
            assert all(owner.settle(run, TIMEOUT)["status"] == "paused" for run in runs), "A run did not pause."
            return server.resource_usage()

        before = pause(WARM_UP_RUNS)
        with bench.profiling(server):
            after = pause(RUNS)
    tasks, objects, threads, memory = zip(before, after, strict=True)
    yield growth("tasks", *tasks, tolerance=0)
    yield growth("threads", *threads, tolerance=0)
    yield growth("Python objects", *objects, tolerance=RUNS - 1)
    yield growth("memory in MB", *memory, tolerance=ALLOCATOR_TOLERANCE_MB)


def growth(what, before, after, *, tolerance):
    target = f"no growth (at most {tolerance} more)" if tolerance else "no growth"
    return Row(
        f"1,000 paused runs: {what}", f"{before:,.0f} before, {after:,.0f} after", target, after <= before + tolerance
    )
