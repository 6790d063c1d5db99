"""What every page and form gets from static/studio, tried on a few of them."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_slates import SOURCE
from tests.support.browser import assert_accessible, expect_console_errors, expect_refusal


@pytest.fixture
def slate(studio):
    return f"/slates/files?ladder={studio.user().save(SOURCE)}"


def save(page, text):
    page.get_by_label("Content").fill(text)
    page.get_by_role("button", name="Save").click()


def test_typed_text_outlives_a_lost_server_and_a_lost_session(page, studio, slate):
    content, button = page.get_by_label("Content"), page.get_by_role("button", name="Save")
    page.goto(slate)
    page.context.set_offline(True)
    with expect_console_errors(page, "ERR_INTERNET_DISCONNECTED"):
        save(page, "typed")
        expect(page.get_by_role("alert")).to_contain_text("Cannot reach the studio")
    page.context.set_offline(False)
    page.reload()
    expect(content).to_have_value("typed")

    other_tab = page.context.new_page()
    page.context.clear_cookies()
    with expect_refusal(page, 401):
        button.click()
        expect(page.get_by_role("alert")).to_contain_text("You are signed out")
        expect(page.get_by_role("alert")).to_be_focused()
        assert_accessible(page)
        other_tab.goto(studio.sign_in_link(studio.user("stranger").name))
        button.click()
        expect(page.get_by_role("alert")).to_contain_text("now signed in as stranger")
    other_tab.goto(studio.sign_in_link())
    button.click()
    expect(page.get_by_text("Saved log.md.")).to_be_visible()
    expect(content).to_have_value("typed")
    assert page.evaluate("Object.keys(sessionStorage).filter((key) => key.startsWith('form '))") == []


def test_back_shows_what_is_true_now_and_offers_a_draft_that_it_outdates(page, slate):
    content = page.get_by_label("Content")
    page.goto(slate)
    content.fill("mine")
    page.get_by_label("tags").fill('["kept"]')
    page.get_by_role("link", name="Cost").click()
    expect(page.get_by_role("heading", name="Cost")).to_be_visible()
    other_tab = page.context.new_page()
    other_tab.goto(slate)
    save(other_tab, "theirs")
    expect(other_tab.get_by_text("Saved log.md.")).to_be_visible()

    page.go_back()
    expect(content).to_have_value("theirs")
    expect(page.get_by_label("tags")).to_have_value('["kept"]')
    assert_accessible(page)
    page.get_by_role("button", name="Use mine").click()
    expect(content).to_have_value("mine")
    page.get_by_role("button", name="Discard", exact=True).click()
    page.reload()
    expect(content).to_have_value("theirs")
    expect(page.get_by_role("status")).to_have_count(0)


def test_a_double_click_or_a_reload_repeats_nothing(open_page, studio):
    page = open_page(studio, studio.user("clicker").name)
    page.goto("/settings/keys")
    before = len(page.request.get("/api/keys").json()["keys"])
    page.get_by_label("Name").fill("Once")
    page.get_by_role("button", name="Create key").dblclick()
    expect(page.locator("#secret")).to_be_visible()
    page.get_by_role("button", name="Create key").dispatch_event("click", {"detail": 2})
    page.reload()
    expect(page.get_by_label("Name")).to_have_value("")
    assert len(page.request.get("/api/keys").json()["keys"]) == before + 1


def test_an_error_is_focused_and_a_typed_key_stays_on_the_page_only(page):
    page.set_viewport_size({"width": 390, "height": 500})
    page.goto("/settings/providers")
    expect(page.get_by_role("navigation", name="Main").get_by_role("link").last).to_be_in_viewport(ratio=1)
    page.get_by_label("Listed models").fill("builtin:smollm2-360m")
    with expect_refusal(page, 422):
        page.get_by_role("button", name="Save models").click()
        expect(page.get_by_text("This list would restrict nothing")).to_be_in_viewport()
    expect(page.get_by_label("Listed models")).to_be_focused()

    page.goto("/settings/providers/custom/add")
    page.get_by_label("Name").fill("Not A Name")
    page.get_by_label("Base URL").fill("http://me:sk-hidden@localhost/v1")
    page.get_by_label("API key").fill("sk-typed")
    with expect_refusal(page, 422):
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_label("Name")).to_be_focused()
    expect(page.get_by_label("API key")).to_have_value("sk-typed")
    assert "sk-" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_a_bad_filter_is_focused_on_its_page_and_back_shows_the_filter_that_applied(page):
    page.goto("/cost?since=2026-01-01&until=2026-01-31#main")
    page.get_by_label("First day").fill("2026-02-01")
    with expect_refusal(page, 422):
        page.get_by_role("button", name="Show").click()
        expect(page.get_by_role("alert")).to_be_focused()
    page.go_back()
    expect(page.get_by_label("First day")).to_have_value("2026-01-01")


def test_a_slate_file_is_saved_to_the_scope_in_the_box(page, slate):
    page.goto(slate)
    page.get_by_label("Scope").fill("team")
    save(page, "for the team")
    expect(page.get_by_text("Saved log.md.")).to_be_visible()

    page.goto(slate)
    expect(page.get_by_label("Content")).to_have_value("first")
    page.get_by_label("Scope").fill("team")
    with expect_refusal(page, 409):
        save(page, "unseen")
        expect(page.get_by_role("alert")).to_contain_text("for the team")
    assert "scope=team" in page.url
