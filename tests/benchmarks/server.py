"""The real `serve`, with its usual settings, and what can be measured of it from outside."""

import asyncio
import sqlite3
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

import psutil

from tests.benchmarks.shapes import QUESTION
from tests.benchmarks.watcher import watch
from tests.support.studio import Studio, until

TIMEOUT = 300
CLEANUP_SECONDS = 0.05


def cpu_seconds(process):
    """User and system time, over all threads."""
    times = process.cpu_times()
    return times.user + times.system


def cpu_with_children(process):
    """Of the process and its descendants, both those that are alive and those that have ended."""
    seconds = 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            times = each.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds


@dataclass
class Cost:
    cpu: float = 0
    seconds: float = 0


class Server(Studio):
    @property
    def owner(self):
        return self.user()

    @property
    def process_info(self):
        return psutil.Process(self.process.pid)

    def traces(self):
        return list(self.home.glob("runs/*/*.json"))

    def stored_bytes(self):
        """The database's pages in use, and the trace files."""
        with closing(sqlite3.connect(self.home / "studio.sqlite3")) as database:
            query = "SELECT (page_count - freelist_count) * page_size"
            [size] = database.execute(f"{query} FROM pragma_page_count, pragma_freelist_count, pragma_page_size")
        return size[0] + sum(trace.stat().st_size for trace in self.traces())

    @contextmanager
    def measure_cost(self, runs=1):
        """What the block costs, up to when its runs have their trace files."""
        cost, traces = Cost(), len(self.traces()) + runs
        cpu, began = cpu_seconds(self.process_info), time.monotonic()
        yield cost
        until(lambda: len(self.traces()) >= traces, "the trace files", TIMEOUT)
        cost.seconds = time.monotonic() - began
        time.sleep(CLEANUP_SECONDS)  # A row is written after the file, and the sockets close.
        cost.cpu = cpu_seconds(self.process_info) - cpu

    def watched(self, ladder, runs=1, *, once_watching=None, **options):
        """Start runs and follow each to its end with a websocket of its own. Returns what each watcher saw."""
        started = [self.owner.start(ladder, QUESTION, **options) for _ in range(runs)]
        return asyncio.run(asyncio.wait_for(watch(self.owner, started, once_watching), TIMEOUT))

    def cost_of(self, ladder, tokens, **options):
        """The cost of one watched run, which must deliver that many tokens."""
        with self.measure_cost() as cost:
            [seen] = self.watched(ladder, **options)
        assert seen.token_count == tokens, f"The watcher saw {seen.token_count} tokens of {tokens}."
        return cost
