import re

from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits_a_phone
from tests.support.studio import body_of

LADDER = """
name: Support
exit: send
steps:
  - id: reply
    name: Reply
    fields: [{ name: Question, type: text, from: input.context }]
    systemPrompt: Answer briefly. # The tone is agreed.
    if: { contains: refund }
  - id: send
    fields: [{ name: Reply, type: multi_ingest, from: [{ stepId: reply }] }]
    systemPrompt: SEND
"""


def press(page, control, key="Enter", by="Tab"):
    """Tab to the control, and press a key there."""
    expect(control).to_be_visible()
    for _ in range(150):
        if control.evaluate("(element) => element === document.activeElement"):
            return page.keyboard.press(key)
        page.keyboard.press(by)
    raise AssertionError(f"Tab never reaches {control}.")


def rewrite(page, column, text):
    expect(column.get_by_label("Instruction")).to_be_focused()
    page.keyboard.press("Control+a")
    page.keyboard.type(text)


def test_from_a_bad_node_to_a_saved_fix_with_the_keyboard_alone(open_page, studio, provider):
    provider.on("SEND", "Sent.")
    provider.on("Fail", 401)
    provider.on(["Offer", "late"], "Sorry.")
    provider.on("Offer", ["<b>Have</b> a", hold := provider.hold(), " refund."])
    provider.on("late", "A refund.")
    provider.on("Answer", "No.")
    user, page = studio.user("varier"), open_page(studio, "varier")
    ladder = user.save(LADDER)
    other, run = (user.finish(ladder, text)["id"] for text in ("It is late.", "It is broken."))
    original, first, second, third = (
        page.get_by_role("region", name=name, exact=True) for name in ("Original", *(f"Variant {n}" for n in "123"))
    )

    page.goto(f"/runs/{run}?step=reply")
    expect(page.get_by_role("link", name="Try variants")).to_be_visible()
    page.keyboard.press("v")
    expect(page.get_by_role("region", name="The input on show")).to_contain_text("It is broken.")
    rewrite(page, first, "Offer money back.")
    page.keyboard.press("Alt+Enter")
    expect(second.get_by_label("Instruction")).to_have_value("Offer money back.")
    rewrite(page, second, "Fail.")
    page.keyboard.press("Alt+Enter")
    rewrite(page, third, "Answer kindly.")
    expect(third.locator(".marked ins")).to_have_text("kindly")
    press(page, page.get_by_label("Samples"), "Control+a", by="Shift+Tab")
    page.keyboard.type("2")
    page.keyboard.press("Control+Enter")

    expect(first.get_by_text("<b>Have</b> a", exact=True)).to_have_count(2)
    page.keyboard.press("Alt+PageUp")
    press(page, third.get_by_label("Temperature"), "1")
    hold.release()
    expect(first).to_contain_text("2 of 2 passed")
    expect(original).to_contain_text("0 of 2 passed")
    expect(second).to_contain_text("2 errors")
    expect(third.get_by_label("Temperature")).to_be_focused()
    page.keyboard.press("Alt+Enter")

    page.reload()
    expect(third.get_by_label("Temperature")).to_have_value("1")
    expect(third).to_contain_text("Outdated")
    expect(first).not_to_contain_text("Outdated")
    expect(page.get_by_role("region", name="Variant 4")).to_contain_text("No samples yet")

    press(page, page.get_by_role("button", name="Try other inputs"))
    expect(page.get_by_label("It is late.")).to_be_visible()
    page.keyboard.type(f"{studio.url}/runs/{other}?node=1.1\n")
    expect(first).to_contain_text("the inputs have changed")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("row", name="It is late.").get_by_role("cell").nth(1)).to_have_text("0/2 passed ▼ worse")
    expect(page.get_by_role("button", name="Stop all")).to_be_hidden()
    assert_accessible(page)
    assert_fits_a_phone(page)
    press(page, page.get_by_role("radio", name="It is broken."), "ArrowDown", by="Shift+Tab")
    expect(first.get_by_text("Sorry.", exact=True)).to_have_count(2)
    page.keyboard.press("ArrowUp")

    page.keyboard.press("Alt+PageDown")
    page.keyboard.press("Alt+PageDown")
    expect(first.get_by_label("Instruction")).to_be_focused()
    page.keyboard.press("Control+s")
    press(page, page.get_by_role("button", name="Save as v2"))
    expect(first.get_by_text("Saved")).to_be_visible()
    page.keyboard.press("Escape")
    saved = body_of(user.get(f"/api/ladders/{ladder}"))["source"]
    assert saved == LADDER.replace("Answer briefly.", "Offer money back.")

    press(page, first.get_by_role("button", name="Continue from here").first)
    expect(page).to_have_url(re.compile(r"/runs/[^/]+$"))
    assert user.settle(page.url.split("/")[-1].split("?")[0])["status"] == "completed"
    assert "<b>Have</b> a refund." in provider.prompts[-1]
    page.go_back()
    expect(third.get_by_label("Temperature")).to_have_value("1")
