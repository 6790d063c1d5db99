import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone, expect_refusal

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

    day, time = f"{datetime.now(ZoneInfo('Asia/Tokyo')) + timedelta(hours=1):%Y-%m-%d %H:%M}".split()
    page.get_by_label("Started by").fill(day)
    page.get_by_label("Time of day (by)").fill(time)
    page.get_by_role("searchbox").fill("面包")
    expect(rows).to_have_count(1)
    expect(page.locator("#exports a").first).to_have_attribute("href", re.compile("q=%E9%9D%A2"))
    rows.get_by_role("button", name="Star").click()
    expect(rows.get_by_role("button", name="Star", pressed=True)).to_be_visible()
    page.reload()
    expect(page.get_by_label("Started by")).to_have_value(day)
    page.get_by_label("Started from").fill(day)
    page.get_by_label("Time of day (from)").fill(time)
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


def test_a_date_needs_no_time_and_a_half_typed_one_stops_nothing(open_page, studio, provider):
    user = studio.user("dater")
    ladder = user.save(LADDER)
    run = user.finish(ladder, "", inputs={"drink": "Un café noir"})
    user.finish(ladder, "Tea")
    day = datetime.fromisoformat(run["createdAt"]).astimezone(ZoneInfo("Asia/Tokyo")).date()
    page = open_page(studio, "dater", timezone_id="Asia/Tokyo")
    page.goto("/runs")
    rows = page.locator("tbody tr")
    expect(rows.locator(".input > p:first-child")).to_have_text(["Tea", "drink: Un café noir"])
    page.get_by_role("button", name="More filters").click()
    page.get_by_label("Started from").press_sequentially("12")
    page.get_by_label("Version").fill("0")
    page.get_by_role("searchbox").fill("noir cafe")
    expect(rows.locator(".input p:first-child mark")).to_have_text(["café", "noir"])
    expect(page.get_by_text("Not applied")).to_have_count(2)
    assert_accessible(page)

    page.get_by_label("Started by").fill(f"{day - timedelta(days=1)}")
    expect(rows).to_have_count(0)
    page.get_by_label("Started from").fill(f"{day}")
    page.get_by_label("Started by").fill(f"{day}")
    expect(rows).to_have_count(1)
    page.reload()
    expect(page.get_by_label("Started by")).to_have_value(f"{day}")
    expect(page.get_by_label("Time of day (by)")).to_have_value("")


def test_back_shows_the_runs_as_they_are_now(open_page, studio, provider):
    user = studio.user("returner")
    ladder = user.save(LADDER)
    gone = user.finish(ladder, "gone")["id"]
    paused = user.finish(ladder, "kept", breakpoints=[{"stepId": "a"}])["id"]
    page = open_page(studio, "returner")
    page.goto("/runs")
    rows = page.locator("tbody tr")
    rows.last.get_by_label("Compare").check()
    rows.first.get_by_role("button", name="Star").click()
    expect(rows.get_by_role("button", name="Star", pressed=True)).to_be_visible()
    page.get_by_role("link", name="Import").click()
    expect(page.get_by_role("heading", name="Import runs")).to_be_visible()
    user.delete(f"/api/runs/{gone}")
    user.act(paused, "abort")
    user.settle(paused)
    with expect_refusal(page, 404):
        page.go_back()
        expect(rows).to_have_text([re.compile("Aborted")])
        expect(rows.get_by_role("button", name="Star", pressed=True)).to_be_visible()
        page.wait_for_function("() => sessionStorage.getItem('picked-runs') === '[]'")
        expect(page.get_by_role("region", name="Runs to compare")).to_be_hidden()
