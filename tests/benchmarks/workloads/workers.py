"""Trials a second with one worker and with two, on PostgreSQL and Redis, and the CPU that each program uses."""

import os
import secrets
import time
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import median

import psutil

from tests.benchmarks.server import cpu_with_children
from tests.benchmarks.table import untargeted
from tests.benchmarks.trials import Trials
from tests.cluster.machines import Worker
from tests.support.servers import Postgres, Redis
from tests.support.studio import until

TRIALS = 500
WARM_UP = 48


@dataclass(frozen=True)
class Pass:
    seconds: float
    cpu: dict[str, float]
    """Each program's seconds."""


def measure(bench):
    with Postgres() as postgres, Redis() as redis:
        rounds = [[one_pass(bench, postgres, redis, workers) for workers in (1, 2)] for _ in bench.rounds(3)]
    rates = []
    for name, passes in zip(("one worker", "two workers"), zip(*rounds, strict=True), strict=True):
        rates.append(rate := TRIALS / median(each.seconds for each in passes))
        busy = median(sum(each.cpu.values()) / each.seconds for each in passes)
        yield untargeted(f"Trials a second with {name}", f"{rate:.0f} ({busy:.1f} of {os.cpu_count()} cores busy)")
        usage = "; ".join(used_by(program, passes) for program in passes[0].cpu)
        yield untargeted(f"CPU per trial with {name}, and the share of a core", usage)
    yield untargeted("Trials a second, two workers against one", f"{rates[1] / rates[0]:.2f}")


def used_by(program, passes):
    milliseconds = median(each.cpu[program] for each in passes) * 1000 / TRIALS
    return f"{program} {milliseconds:.1f} ms, {median(each.cpu[program] / each.seconds for each in passes):.0%}"


def one_pass(bench, postgres, redis, worker_count):
    """On a new database, so that no pass inherits the rows of another."""
    database = postgres.new_database()
    environment = {
        "DATABASE_URL": postgres.url(database),
        "REDIS_URL": redis.url,
        "STUDIO_RUNNER": "workers",
        "STUDIO_SECRET_KEY": secrets.token_urlsafe(48),
    }
    with ExitStack() as stack:
        server = stack.enter_context(bench.server(**environment))
        workers = [stack.enter_context(bench.server(Worker, **environment)) for _ in range(worker_count)]
        until(lambda: len(postgres.query(database, "SELECT 1 FROM runs_heartbeat")) == worker_count, "the workers", 90)
        Trials(server.owner, bench.mock, WARM_UP).run()
        trials = Trials(server.owner, bench.mock, TRIALS)
        programs = {f"worker {number}": worker for number, worker in enumerate(workers, 1)}
        programs |= {"server": server, "PostgreSQL without fsync": postgres, "Redis": redis, "mock": bench.mock}
        for worker in workers:
            stack.enter_context(bench.profiling(worker))
        return timed(trials.run, {name: psutil.Process(each.process.pid) for name, each in programs.items()})


def timed(work, processes):
    before = {name: cpu_with_children(process) for name, process in processes.items()}
    psutil.cpu_percent()  # The next call measures from this one.
    began = time.monotonic()
    work()
    seconds, busy_cores = time.monotonic() - began, psutil.cpu_percent() / 100 * os.cpu_count()
    cpu = {name: cpu_with_children(process) - before[name] for name, process in processes.items()}
    return Pass(seconds, cpu | {"the rest of the machine": max(0, busy_cores * seconds - sum(cpu.values()))})
