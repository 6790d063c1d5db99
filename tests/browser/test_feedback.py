from playwright.sync_api import expect

from tests.studio.runs.ladders import REVIEW
from tests.support.browser import assert_accessible, assert_fits_a_phone


def test_feedback_survives_a_reload_and_finds_its_run(open_page, studio, provider):
    user, page = studio.user("rater"), open_page(studio, "rater")
    run = user.finish(user.save(REVIEW), "Can I get a refund?", tags=["beta"], metadata={"ticket": "4711"})["id"]
    user.act(run, "fork", at=user.events(run, "step_start")[-1]["seq"], model="other")
    page.goto(f"/runs/{run}")
    page.get_by_text("Feedback and tags").click()
    page.get_by_label("Note", exact=True).fill("It quotes the old policy.")
    page.get_by_label("Rating").select_option("Bad")
    page.reload()
    expect(page.get_by_label("Note", exact=True)).to_have_value("It quotes the old policy.")
    user.patch(f"/api/runs/{run}", json={"tags": ["beta", "refunds"]})
    page.get_by_role("button", name="Save feedback").dblclick()
    expect(page.locator("#feedback-saved .badge")).to_have_text(["Rated bad", "Has a note", "beta", "refunds"])
    assert_fits_a_phone(page)

    page.goto("/runs")
    assert_accessible(page)
    assert_fits_a_phone(page)
    page.get_by_label("Rating").select_option("Rated bad")
    expect(page.locator("tr[data-run]")).to_have_count(1)
    page.get_by_role("link", name="Add to dataset").click()
    expect(page).to_have_url(f"/datasets/-/add?run={run}")
