from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone

LADDER = "{ name: Spender, exit: a, steps: [{ id: a, type: sequential, nodes: 3, systemPrompt: ONLY }] }"


def test_the_dashboard_shows_spend_and_downloads_it(open_page, studio, provider):
    user = studio.user("spender")
    page = open_page(studio, "spender")
    page.goto("/cost")
    expect(page.get_by_text("No calls in this period")).to_be_visible()

    priced = user.save(LADDER, "a-long-name-" * 8)
    run = user.finish(priced)["id"]
    user.settle(user.act(run, "replay")["id"])
    user.finish(user.save(LADDER, "other"), model="mystery")
    page.get_by_role("link", name="7 days").click()
    expect(page.locator(".totals .figure")).to_have_text(["$0.00006 + unpriced", "6", "90", "$0.00006 + unpriced"])
    expect(page.get_by_role("table", name="By model").get_by_role("row", name="mystery")).to_contain_text("unpriced")
    page.get_by_text("Show as a table").click()
    assert_accessible(page)
    assert_fits_a_phone(page)

    expect(page.get_by_role("link", name=f"{priced}@v1")).to_be_visible()
    page.get_by_role("link", name=priced, exact=True).click()
    expect(page.locator(".totals .figure").first).to_have_text("$0.00006")
    page.get_by_text("Download CSV").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Every call").click()
    assert download.value.path().read_text().count(run) == 3
