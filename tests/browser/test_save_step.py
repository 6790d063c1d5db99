from playwright.sync_api import expect

from tests.support.run_page import paused_before


def test_an_instruction_edited_at_a_pause_is_saved_to_the_ladder(page, studio, provider):
    view = paused_before("polish", studio, provider, page)
    view.press("Edit instruction")
    expect(view.button("Save to ladder")).to_be_disabled()
    view.debugger.get_by_role("textbox", name="Instruction").fill("Shorten <b>this</b>.\nKeep the facts.")
    view.press("Save to ladder")
    dialog = page.get_by_role("dialog", name="Save to ladder")
    expect(dialog.locator("ins").filter(has_text="Shorten <b>this</b>.")).to_be_visible()
    expect(dialog.get_by_role("button", name="Save as v2")).to_be_focused()
    page.keyboard.press("Escape")
    expect(view.button("Save to ladder")).to_be_focused()

    view.debugger.get_by_role("button", name="Save edit").click()
    expect(view.button("Edit instruction")).to_be_visible()
    view.press("Save to ladder")
    dialog.get_by_role("button", name="Save as v2").dblclick()
    expect(dialog.get_by_role("status")).to_contain_text("Saved as v2")
    page.keyboard.press("Enter")
    expect(view.button("Save to ladder")).to_be_focused()
    view.expect_status("Paused before")
