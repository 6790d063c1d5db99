import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone

LADDER = "{ name: Finder, exit: a, steps: [{ id: a, systemPrompt: ONLY }] }"


def test_runs_are_searched_starred_compared_and_deleted(open_page, studio, provider):
    user = studio.user("seeker")
    ladder = user.save(LADDER)
    bread, _ = (user.finish(ladder, text)["id"] for text in ("为什么面包变硬", "Why is the sky blue?"))
    user.finish(ladder, "لماذا " * 80, breakpoints=[{"stepId": "a"}])
    page = open_page(studio, "seeker", timezone_id="Asia/Tokyo")
    page.goto("/runs")
    rows = page.locator("tbody tr")
    expect(rows).to_contain_text([re.compile(r"Paused\s+before a"), "sky", "面包"])
    page.get_by_role("button", name="More filters").click()
    rows.nth(1).get_by_label("Compare").check()
    assert_accessible(page)
    assert_fits_a_phone(page)

    soon = f"{datetime.now(ZoneInfo('Asia/Tokyo')) + timedelta(hours=1):%Y-%m-%dT%H:%M}"
    page.get_by_label("Started by").fill(soon)
    page.get_by_role("searchbox").fill("面包")
    expect(rows).to_have_count(1)
    expect(page.locator("#exports a").first).to_have_attribute("href", re.compile("q=%E9%9D%A2"))
    rows.get_by_role("button", name="Star").click()
    expect(rows.get_by_role("button", name="Star", pressed=True)).to_be_visible()
    page.reload()
    expect(page.get_by_label("Started by")).to_have_value(soon)
    page.get_by_label("Started from").fill(soon)
    page.get_by_role("link", name="Clear the filters").click()

    page.get_by_label("Starred").check()
    expect(rows).to_have_count(1)
    rows.get_by_label("Compare").check()
    page.get_by_role("link", name="Compare").click()
    expect(page.get_by_role("heading", name="Input")).to_be_visible()

    page.goto("/runs")
    rows.last.get_by_role("button", name="Delete").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Delete").click()
    expect(rows).to_have_count(2)
    assert user.get(f"/api/runs/{bread}").status_code == 404
