"""A run of 2,000 calls in Chromium: opened with an empty cache and a full one, scrubbed, and followed live."""

import shutil
from contextlib import contextmanager
from statistics import median

from playwright.sync_api import expect, sync_playwright

from tests.benchmarks.shapes import Shape
from tests.benchmarks.table import Row, under
from tests.benchmarks.workloads.resume import paused_after_history
from tests.support.browser import DESKTOP
from tests.support.run_page import RunPage

QUIET_MS = 500
OBSERVE = """
window.longTasks = [];
new PerformanceObserver((list) => longTasks.push(...list.getEntries())).observe({ type: "longtask" });
window.drawn = new Promise(function look(resolve) {
  // A timer set in a frame fires once that frame is painted.
  if (document.querySelector(".timeline button.node")) setTimeout(() => resolve(performance.now()));
  else requestAnimationFrame(() => look(resolve));
});
"""


@contextmanager
def chromium_on(server):
    """Gives a function that opens a page with an empty cache, signed in and noting its long tasks."""
    executable = shutil.which("chromium")
    assert executable, "Install Chromium (apt install chromium) to run this workload."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable)
        with browser.new_context() as context:
            context.request.get(server.sign_in_link(), max_redirects=0)
            signed_in = context.storage_state()

        @contextmanager
        def new_page():
            with browser.new_context(base_url=server.url, viewport=DESKTOP, storage_state=signed_in) as context:
                context.add_init_script(OBSERVE)
                yield context.new_page()

        yield new_page


def measure(bench):
    rounds = bench.rounds(3)
    with bench.server() as server, chromium_on(server) as new_page:
        run = paused_after_history(server.owner, Shape(steps=len(rounds) + 2, nodes=20, tokens=100, gap_ms=25))

        def visit():
            with new_page() as page:
                view = RunPage(page, run)
                first = seconds_until_usable(page)
                page.goto(page.url.partition("?")[0])
                return first, seconds_until_usable(page), scrub(view), follow(view)

        visit()
        with bench.profiling(server):
            first, again, scrubbing, streaming = zip(*[visit() for _ in rounds], strict=True)
    opening = "A 2,000-call run in Chromium, until usable"
    yield under(1, "s", f"{opening}, with an empty cache", median(first))
    yield under(1, "s", f"{opening}, with the scripts cached", median(again))
    yield longest_task_row("scrubbing it", median(scrubbing))
    yield longest_task_row("20 nodes stream in it", median(streaming), target=50)


def seconds_until_usable(page):
    """From the navigation until the timeline is painted and the long tasks that follow are over."""
    page.locator(".timeline button.node").first.wait_for()
    return max([page.evaluate("drawn"), *(start + duration for start, duration in take_long_tasks(page))]) / 1000


def scrub(view):
    """Drag the slider from the end to the start, and most of the way back."""
    page, slider = view.page, view.page.get_by_role("slider", name="Moment")
    slider.scroll_into_view_if_needed()
    box, end = slider.bounding_box(), slider.input_value()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] - 4, middle)
    page.mouse.down()
    for share in (0, 0.9):
        page.mouse.move(box["x"] + box["width"] * share, middle, steps=40)
    page.mouse.up()
    expect(slider).not_to_have_value(end)
    return longest_task(page)


def follow(view):
    view.press("Follow")
    take_long_tasks(view.page)
    paused = view.status.inner_text()
    view.press("Resume")
    # Playwright's own locators search the page in its main thread, and would be counted.
    view.page.wait_for_function(
        "(earlier) => { const now = document.getElementById('status').textContent;"
        " return now.startsWith('Paused') && now !== earlier }",
        arg=paused,
        polling=250,
    )
    return longest_task(view.page)


def take_long_tasks(page):
    page.wait_for_timeout(QUIET_MS)
    return page.evaluate("longTasks.splice(0).map((task) => [task.startTime, task.duration])")


def longest_task(page):
    return max((duration for _, duration in take_long_tasks(page)), default=0)


def longest_task_row(during, ms, target=100):
    """Chromium reports only the tasks of 50 ms or more."""
    figure = f"{ms:.0f} ms" if ms else "under 50 ms"
    return Row(f"Longest task while {during}", figure, f"at most {target} ms", ms <= target)
