from playwright.sync_api import expect

START = "name: Helper\nexit: answer\nsteps:\n  - id: answer\n"


def test_enter_goes_to_the_indent_where_the_next_key_belongs(page, studio):
    page.goto(f"/ladders/{studio.user().save(START)}/edit")
    expect(page.get_by_text("No problems")).to_be_visible()
    page.locator("#source .ace_content").click()
    page.keyboard.press("Control+End")
    options = page.locator(".ace_autocomplete .ace_line")

    def complete(typed, key):
        page.keyboard.type(typed)
        expect(options.first).to_contain_text(key)
        expect(options.first.locator(".ace_completion-highlight")).to_have_text(typed)
        page.keyboard.press("Enter")

    page.keyboard.type("  - id: judge\n")
    complete("sys", "systemPrompt")
    page.keyboard.type("|\nRules:\n- one: two\nGo.\n")
    page.keyboard.press("Backspace")
    page.keyboard.type("if:\n")
    complete("cont", "contains")
    page.keyboard.type("x\n")
    complete("el", "else")

    assert page.evaluate("ace.edit('source').getValue()") == START + (
        "  - id: judge\n    systemPrompt: |\n      Rules:\n      - one: two\n      Go.\n"
        "    if:\n      contains: x\n      else: "
    )
