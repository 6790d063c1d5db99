"""What one user's heaviest work does to everyone else: how long they wait, and how much memory it takes."""

import asyncio
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx

from tests.benchmarks.server import TIMEOUT
from tests.benchmarks.shapes import CLOSING, QUESTION, Shape, ladder, replying
from tests.benchmarks.table import Row, under
from tests.benchmarks.watcher import watch
from tests.benchmarks.workloads.scale import memory_samples

WAIT_LIMIT_MS = 250
BYSTANDER = Shape(tokens=TIMEOUT * 20, gap_ms=50, held=True, stamped=True)
FILE = {"slate": "M", "folder": "f", "file": "a.md"}
SLATES = [{"title": "M", "folders": [{"name": "f", "files": [{"name": "a.md", "init": "x" * 100}]}]}]
INPUT = {"name": "Text", "type": "text", "from": "input.context"}
LARGE_INPUT = "word " * 400_000
RUNS = 20


def source(*steps):
    closing = {"id": "answer", "systemPrompt": CLOSING.instruction}
    budget = {"maxHops": 10_000, "maxLlmCalls": 5_000, "maxSpend": 50}
    return json.dumps(
        {"name": "Heavy", "exit": "answer", "executionBudget": budget, "slates": SLATES, "steps": [*steps, closing]}
    )


def wide(reply, **keys):
    return {"id": "wide", "nodes": 20, "systemPrompt": reply, **keys}


def writing(origin, **keys):
    return {"id": "write", "systemPrompt": CLOSING.instruction, "then": {"write": {"to": FILE, "from": origin, **keys}}}


def running(*steps, runs=1, input=QUESTION, **options):
    """A case saves what it needs, and returns the work to measure."""

    def prepare(user):
        saved = user.save(source(*steps))

        def work():
            for run in [user.start(saved, input, **options) for _ in range(runs)]:
                ended = user.settle(run, TIMEOUT)
                assert ended["status"] == "completed", ended["error"]

        return work

    return prepare


def at_once(count, request):
    with ThreadPoolExecutor(count) as threads:
        list(threads.map(lambda _: request().raise_for_status(), range(count)))


def validating(user):
    body = json.dumps({"source": ladder(Shape(steps=1000))})
    return lambda: at_once(20, lambda: user.post("/api/validate", content=body))


def rendering(user):
    step = {"id": "a", "systemPrompt": replying("[", 30_000)}
    run = user.finish(user.save(json.dumps({"name": "Answer", "exit": "a", "steps": [step]})))["id"]
    return lambda: at_once(20, lambda: user.get(f"/api/runs/{run}/answer"))


def cases():
    schemas = [{"jsonMatches": {"type": "object", "required": [f"k{n}"]}} for n in range(20)]
    letters = "".join(random.Random(0).choices("ab", k=4000))
    array = json.dumps([{"k": n, "text": "x" * 15} for n in range(48_000)])
    merge = {"to": FILE, "match": {"type": "object"}, "on": "mergeByKey", "key": "k"}
    children = [{"id": f"c{n}", "nodes": 5, "systemPrompt": "Go.", "fields": [INPUT]} for n in range(500)]
    return {
        "a slate that doubles for 30 loops": running(writing(FILE), maxLoops=30, dryRun=True),
        "20 replies of 16 KB under 20 `jsonMatches`": running(
            wide(replying("[", 16_000, "]"), **{"if": {"or": schemas, "else": "continue"}})
        ),
        "20 replies of 16 KB under a slow regex": running(
            wide(replying(letters, 4), **{"if": {"matches": "[ab]*a[ab]{999}c", "else": "continue"}})
        ),
        "20 `mergeByKey` into a 2 MB file": running(
            writing("input.context", on="overwrite"), wide(replying('{"k": 1}'), slateWrite=merge), input=array
        ),
        "a dry run of a group of 500 steps": running({"id": "g", "type": "group", "steps": children}, dryRun=True),
        "20 validations of 1,000 steps at once": validating,
        "20 renderings of a slow answer at once": rendering,
    }


@contextmanager
def health_waits(server):
    waits, done = [], threading.Event()

    def probe():
        with httpx.Client(trust_env=False, timeout=TIMEOUT) as client:
            while not (waits and done.wait(0.02)):
                began = time.monotonic()
                client.get(f"{server.url}/healthz").raise_for_status()
                waits.append((time.monotonic() - began) * 1000)

    with ThreadPoolExecutor(1) as thread:
        probing = thread.submit(probe)
        try:
            yield waits
        finally:
            done.set()
        probing.result()


def waits_beside(bench, server, what, work):
    """The longest wait of /healthz, and of a token on its way to another user, while `work` is done."""
    bystander, health = server.user("bystander"), []
    run = bystander.start(bystander.save(ladder(BYSTANDER)), QUESTION)

    def once_watching():
        bench.mock.release(1)
        with health_waits(server) as waits, bench.profiling(server):
            work()
        health.extend(waits)
        bystander.act(run, "abort")

    [seen] = asyncio.run(watch(bystander, [run], once_watching))
    longest, token = max(health), max(seen.delays_ms)
    figure = f"/healthz {longest:,.0f} ms; a token {token:,.0f} ms"
    return Row(f"Longest wait beside {what}", figure, f"under {WAIT_LIMIT_MS} ms", max(longest, token) < WAIT_LIMIT_MS)


def waits(bench):
    with bench.server() as server:
        server.owner.timeout = TIMEOUT
        running(wide(CLOSING.instruction))(server.owner)()
        for what, prepare in cases().items():
            yield waits_beside(bench, server, what, prepare(server.owner))


def memory(bench):
    number = {"name": "Node", "type": "nodeInfo"}
    for prompts, fields in {"one prompt": [INPUT], "a prompt for each node": [number, INPUT]}.items():
        what = f"{RUNS} runs of a 2 MB input through 20 nodes, {prompts}"
        step = wide(Shape(tokens=20, gap_ms=50).instruction, fields=fields)
        with bench.server() as server:
            work = running(step, runs=RUNS, input=LARGE_INPUT)(server.owner)
            with memory_samples(server.process_info) as samples:
                waited = waits_beside(bench, server, what, work)
        yield under(1000, "MB", f"Peak memory of {what}", max(samples) / 1e6)
        yield waited
