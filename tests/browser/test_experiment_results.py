import re

from playwright.sync_api import expect

from tests.studio.experiments.plans import PANEL, case_of, solve, start
from tests.support.browser import assert_accessible, assert_fits_a_phone


def test_results_fill_in_and_lead_to_the_step_that_lost_an_answer(page, studio, provider):
    provider.on(["DRAFT", "N: 2"], lambda prompt: ("unsure " if case_of(prompt) == 1 else "") + solve(prompt))
    provider.on("DRAFT", lambda prompt: f"<b>Hm</b> Answer: -{case_of(prompt)}")
    provider.on(["PICK", "Answer: 3"], 401, "Answer: 3")
    provider.on("PICK", lambda prompt: prompt.split("\n\n")[0].splitlines()[-1])
    address = start(studio.user(), PANEL, cases=3, name="Wider?", grid={"knobs.width": [1, 2]}, maxSpend=0)

    page.goto("/experiments")
    link = page.get_by_role("link", name="Wider?")
    link.focus()
    start(studio.user(), PANEL, cases=1, name="Started elsewhere", maxSpend=0)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.get_by_role("link", name="Started elsewhere")).to_be_visible()
    expect(link).to_be_focused()
    link.click()
    expect(page.locator("#status")).to_have_text("Stopped")
    expect(page.get_by_text("These verdicts are provisional.")).to_be_visible()
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("Spend cap").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("Completed")
    expect(page.locator("#status")).to_be_focused()
    expect(page.locator("#summary")).to_contain_text("It is unclear whether")
    expect(page.locator("#funnel")).to_contain_text("and its gate kept one in 50%")
    expect(page.locator("[data-case='1']")).to_contain_text("<b>Hm</b> Answer: -1")
    assert_accessible(page)
    assert_fits_a_phone(page)

    page.get_by_role("link", name="Show errors").click()
    expect(page.locator("[data-case]")).to_have_count(1)
    page.get_by_role("button", name="Retry errors").click()
    expect(page.get_by_text("No case matches.")).to_be_visible()
    expect(page.get_by_role("img", name=re.compile(r"width=2: 66.7% at .*, on the frontier"))).to_be_visible()

    page.go_back()
    page.get_by_role("link", name="Open case 1, width=2").click()
    expect(page).to_have_url(re.compile(r"\?node=\d+\.2&panel=step"))
    expect(page.get_by_role("link", name="Try variants")).to_be_visible()
    page.goto(page.url.replace(".2&panel=step", ".1&panel=node"))
    expect(page.locator("#panels")).to_contain_text("shared, first cost $0.00002")
    page.get_by_role("link", name="Part of an experiment").click()
    page.get_by_label("Compare case 2, width=1").check()
    page.get_by_label("Compare case 2, width=2").check()
    page.get_by_role("link", name="Compare", exact=True).click()
    expect(page).to_have_url(re.compile("/compare/"))

    page.goto("/runs?trigger=experiment")
    expect(page.get_by_label("From experiments")).to_be_checked()
    expect(page.locator("[data-run]").first).to_contain_text("Experiment")
    page.goto(address.removeprefix("/api"))
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Delete").click()
    expect(page).to_have_url(re.compile("/experiments$"))
    expect(page.get_by_role("link", name="Wider?")).to_have_count(0)
