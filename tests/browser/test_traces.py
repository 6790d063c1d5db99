import re

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone, expect_refusal
from tests.support.cori import as_file, cori_trace
from tests.support.run_page import RunPage


def test_an_uploaded_cori_trace_is_drawn_with_its_kinds_attempts_workers_errors_and_euros(page, tmp_path):
    trace = as_file(cori_trace())
    (tmp_path / "remote").mkdir()
    for name, content in {"a.json": trace, "remote/again.json": trace, "cut.json": trace[:200], "x.txt": b""}.items():
        (tmp_path / name).write_bytes(content)
    page.goto("/runs/import")
    page.get_by_label("Choose files").set_input_files(tmp_path / "a.json")
    expect(page.locator("#tally")).to_have_text("1 imported")
    with expect_refusal(page, 422):
        page.get_by_label("Choose a folder").set_input_files(tmp_path)
        expect(page.locator("#rows tr")).to_have_count(4)
    expect(page.get_by_role("row", name="cut.json")).to_contain_text("cut short")
    expect(page.get_by_role("row", name="again.json")).to_contain_text("Already here")
    assert_accessible(page)
    assert_fits_a_phone(page)

    page.get_by_role("link", name="invoice_triage").first.click()
    page.wait_for_url(lambda url: "/import" not in url)
    page.go_back()
    expect(page.locator("#rows tr")).to_have_count(4)
    expect(page.locator("#tally")).to_contain_text("1 not imported")

    page.get_by_role("link", name="invoice_triage").first.click()
    view = RunPage(page)
    view.expect_status("Failed")
    expect(view.notices).to_contain_text("post_ledger gave up")
    expect(view.meters).to_contain_text("€0.05")
    expect(view.timeline.locator("[data-step=classify]")).to_contain_text(re.compile("€0.042.*llm · 2 attempts"))
    expect(view.node("add_up · Node 1: skipped")).to_be_visible()
    view.node("post_ledger · Node 1: failed, retried").click()
    expect(view.inspector).to_contain_text("ledger is locked")
    expect(page.get_by_role("button", name=re.compile("Fork|Replay"))).to_have_count(0)

    view.tab("Waterfall")
    bars = page.get_by_role("tabpanel", name="Waterfall").locator(".call")
    expect(bars).to_contain_text(["cli · laptop", "llm · 2 attempts · readers", "mcp_tool · 3 attempts"])
    expect(bars.nth(1)).to_contain_text("6.0 s · €0.042")
    expect(bars.nth(1).locator(".bar")).to_have_attribute("style", re.compile(r"width: 50(\.0+)?%"))
    bars.nth(1).click()
    expect(view.inspector).to_contain_text("Both are <em>overdue</em>.")
    expect(view.inspector).to_contain_text("queue cori.service.readers")
    view.tab("Cost")
    expect(page.get_by_role("row", name="classify")).to_contain_text("€0.042")
    expect(page.locator("main")).not_to_contain_text(re.compile(r"\$|unpriced"), use_inner_text=True)
