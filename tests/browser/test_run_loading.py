"""What the run page fetches, and when."""

from playwright.sync_api import expect

from tests.support.browser import expect_console_errors
from tests.support.run_page import RunPage

ONE_STEP = "{name: One step, exit: answer, steps: [{id: answer, nodes: 1, systemPrompt: Answer.}]}"


def test_a_run_needs_only_preloaded_modules_and_says_when_the_rest_are_missing(page, studio):
    owner = studio.user()
    run = owner.finish(owner.save(ONE_STEP), "Why?", dryRun=True)
    fetched = set()
    page.on("request", lambda request: request.url.endswith(".js") and fetched.add(request.url))
    page.route("**/runs/extras.js", lambda route: route.abort())
    with expect_console_errors(page, "ERR_FAILED"):
        view = RunPage(page, run["id"])
        view.press("Fork")
        expect(page.get_by_text("Part of this page did not load.")).to_be_visible()
    named = page.evaluate("[...document.querySelectorAll('link, script')].map((each) => each.href || each.src)")
    assert [url.rpartition("/")[2] for url in fetched - set(named)] == ["extras.js"]
