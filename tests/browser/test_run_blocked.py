from contextlib import closing

from playwright.sync_api import expect

from tests.support.settings_pages import Operator

CHAIN = "{name: Chain, exit: a, steps: [{id: a, type: sequential, nodes: 2, systemPrompt: A}]}"


def test_a_blocked_run_says_why_and_resumes_once_that_is_fixed(studio, page, provider):
    owner, hold = studio.user(), provider.hold()
    provider.on("", [hold, "first"], "second")
    with closing(Operator(studio)) as operator:
        operator.add_provider("passing", provider)
        run = owner.start(owner.save(CHAIN), model="passing:scripted")
        page.goto(f"/runs/{run}")
        hold.wait_until_reached()
        operator.submit("providers/passing/remove")
        hold.release()
        expect(page.get_by_text('The provider "passing" is not set up any more.').first).to_be_visible()

        operator.add_provider("passing", provider)
        page.get_by_role("button", name="Resume").click()
        expect(page.get_by_text("A setting keeps this run")).to_have_count(0)
        assert owner.settle(run)["output"] == "second"
        operator.submit("providers/passing/remove")
