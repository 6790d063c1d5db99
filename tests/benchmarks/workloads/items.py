"""A `forEach` over 1,000 items: the server's CPU against 100 items, and the run page during the run and after it."""

import json
from statistics import median

from tests.benchmarks.server import TIMEOUT
from tests.benchmarks.shapes import CLOSING, Shape
from tests.benchmarks.table import ratio
from tests.benchmarks.workloads.browser import chromium_on, longest_task, longest_task_row, take_long_tasks
from tests.support.run_page import RunPage

FEW, MANY = 100, 1000


def ladder_over_items(shape):
    each = {"id": "each", "forEach": "input.documents", "fields": [{"name": "Text", "type": "item"}]}
    steps = [each | {"systemPrompt": shape.instruction}, {"id": "answer", "systemPrompt": CLOSING.instruction}]
    budget = {"maxLlmCalls": 2 * MANY, "maxSpend": 50}
    inputs = {"documents": {"type": "array"}}
    return json.dumps({"name": "Items", "exit": "answer", "executionBudget": budget, "inputs": inputs, "steps": steps})


def documents(count):
    return {"documents": [f"Document {number}. " + "Bread goes stale. " * 10 for number in range(count)]}


def measure(bench):
    with bench.server() as server:
        yield cpu_per_item(bench, server)
        yield from longest_tasks(bench, server)


def cpu_per_item(bench, server):
    shape = Shape(tokens=5)
    saved = server.owner.save(ladder_over_items(shape))

    def cpu_for(count):
        return server.cost_of(saved, count * shape.tokens, inputs=documents(count)).cpu

    cpu_for(FEW)
    with bench.profiling(server):
        samples = [(cpu_for(0), cpu_for(FEW), cpu_for(MANY)) for _ in bench.rounds(3)]
    # What any run costs is taken off. Spread over fewer items, it would hide growth.
    empty, few, many = map(median, zip(*samples, strict=True))
    few_ms, many_ms = (few - empty) / FEW * 1000, (many - empty) / MANY * 1000
    what = f"CPU per item of a `forEach`, {MANY:,} items against {FEW}"
    return ratio(1.2, what, many_ms / few_ms, f"{many_ms:.1f} ms; {few_ms:.1f} ms")


def longest_tasks(bench, server):
    saved = server.owner.save(ladder_over_items(Shape(tokens=10, gap_ms=10)))

    def watch_and_reopen(new_page):
        run = server.owner.start(saved, inputs=documents(MANY), breakpoints=[{"stepId": "each"}])
        with new_page() as page:
            view = RunPage(page, run)
            view.button("Resume").wait_for()
            take_long_tasks(page)
            view.press("Resume")
            live = longest_task_until_completed(page)
        with new_page() as page:
            RunPage(page, run)
            return live, longest_task_until_completed(page)

    with chromium_on(server) as new_page:
        live, opening = zip(*[watch_and_reopen(new_page) for _ in bench.rounds(3)], strict=True)
    yield longest_task_row(f"{MANY:,} items run", median(live))
    yield longest_task_row("that run opens afterwards", median(opening))


def longest_task_until_completed(page):
    """Playwright's own locators search the page in its main thread, and would be counted."""
    page.wait_for_function(
        "() => document.getElementById('status').textContent.startsWith('Completed')"
        " && document.querySelector('.timeline .shares [data-state=done]:only-child')",
        polling=250,
        timeout=TIMEOUT * 1000,
    )
    return longest_task(page)
