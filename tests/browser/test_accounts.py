from playwright.sync_api import expect

from tests.studio.test_figures import AMOUNTS, DURATIONS
from tests.support.browser import assert_accessible, assert_fits_a_phone, expect_console_errors, expect_refusal


def check_looks(page):
    assert_accessible(page)
    assert_fits_a_phone(page)


def test_an_operator_invites_a_user_who_sets_a_password_and_signs_in_with_it(page, open_page, studio):
    page.goto("/settings/users")
    check_looks(page)
    page.get_by_label("Name").fill("Newcomer")
    page.get_by_role("button", name="Add user").click()
    page.get_by_role("button", name="Make a sign-in link").click()
    link = page.locator("#link").inner_text()
    check_looks(page)

    guest = open_page(studio, None)
    guest.goto(link)
    guest.goto("/settings/password")
    guest.get_by_label("New password", exact=True).fill("battery staple")
    guest.get_by_label("New password again").fill("battery staple")
    guest.get_by_role("button", name="Save password").click()
    expect(guest.get_by_role("status")).to_contain_text("Your password is set")
    guest.get_by_role("banner").get_by_text("newcomer").click()
    check_looks(guest)
    guest.get_by_role("button", name="Sign out").click()

    guest.get_by_label("Name").fill("newcomer")
    guest.get_by_role("textbox", name="Password").fill("wrong")
    guest.keyboard.press("Enter")
    expect(guest.get_by_role("alert")).to_have_text("That name and password do not match.")
    check_looks(guest)
    guest.get_by_role("textbox", name="Password").fill("battery staple")
    guest.keyboard.press("Enter")
    expect(guest.get_by_role("link", name="Ladders", exact=True)).to_have_attribute("aria-current", "page")


def test_a_key_is_made_copied_and_revoked_after_asking(open_page, studio):
    page = open_page(studio, "keyholder", timezone_id="Asia/Tokyo")
    page.goto("/settings/keys")
    page.get_by_label("Name").fill("Nightly")
    page.get_by_role("button", name="Create key").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    key = {"Authorization": f"Bearer {page.evaluate('navigator.clipboard.readText()')}"}
    assert "GMT+9" in page.locator("time").get_attribute("title")
    check_looks(page)

    page.get_by_role("button", name="Revoke Nightly").click()
    assert_accessible(page)
    page.keyboard.press("Escape")
    assert page.request.get("/api/keys", headers=key).status == 200

    page.get_by_role("button", name="Revoke Nightly").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("No API keys yet")).to_be_visible()
    assert page.request.get("/api/keys", headers=key).status == 401


def test_the_chosen_theme_is_kept(page):
    page.goto("/settings/keys")
    page.get_by_role("banner").get_by_text("owner").click()
    page.get_by_label("Dark").check()
    page.keyboard.press("Escape")
    expect(page.get_by_label("Dark")).to_be_hidden()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_scripts_call_the_api_and_get_plain_failures(page):
    call = """async ([method, path, body]) => {
        const { api } = await import("/static/studio/api.js");
        return api(method, path, body).catch(({ status, detail }) => [status, detail]);
    }"""
    page.goto("/settings/keys")
    made = page.evaluate(call, ["POST", "/api/keys", {"name": "from a script"}])
    assert page.evaluate(call, ["DELETE", f"/api/keys/{made['id']}"]) is None
    with expect_refusal(page, 422):
        assert page.evaluate(call, ["POST", "/api/keys", {"name": 1}]) == [422, '"name" should be a valid string.']
    page.context.set_offline(True)
    with expect_console_errors(page, "ERR_INTERNET_DISCONNECTED"):
        assert page.evaluate(call, ["GET", "/api/keys"])[1].startswith("Cannot reach the studio.")


def test_htmx_sends_the_csrf_token_and_shows_a_refusal(page):
    page.goto("/settings/keys")
    with expect_refusal(page, 404):
        page.evaluate("htmx.ajax('POST', '/settings/keys/0/revoke', 'main')")
        expect(page.locator("#toasts")).to_contain_text("has no API key with the id 0")


def test_scripts_write_money_and_durations_as_templates_do(page):
    page.goto("/settings/keys")
    write = "async ([name, values]) => values.map((await import('/static/studio/format.js'))[name])"
    for name, cases in {"usd": dict(AMOUNTS), "duration": dict(DURATIONS)}.items():
        assert page.evaluate(write, [name, list(cases)]) == list(cases.values())


def test_the_api_reference_works_offline_under_the_policy(page):
    page.goto("/api/docs")
    page.get_by_text("List Keys").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"keys"')
